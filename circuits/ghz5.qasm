// Prepares ghz5 on a line of qubits; the same as `--state ghz5`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[5];
h q[2];
cx q[2],q[3];
cx q[2],q[1];
cx q[1],q[0];
cx q[3],q[4];
