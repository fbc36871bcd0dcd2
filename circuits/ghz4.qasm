// Prepares ghz4 on a line of qubits; the same as `--state ghz4`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[4];
h q[1];
cx q[1],q[2];
cx q[1],q[0];
cx q[2],q[3];
