// Prepares w3 on a line of qubits; the same as `--state w3`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[3];
x q[1];
ry(1.2309594173407745) q[2];
cx q[2],q[1];
ry(-pi/4) q[0];
cz q[1],q[0];
ry(pi/4) q[0];
cx q[0],q[1];
