// Prepares ghz3 on a line of qubits; the same as `--state ghz3`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[3];
h q[1];
cx q[1],q[2];
cx q[1],q[0];
