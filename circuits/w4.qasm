// Prepares w4 on a line of qubits; the same as `--state w4`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[4];
x q[1];
ry(pi/2) q[2];
ry(-pi/4) q[3];
cz q[2],q[3];
ry(pi/4) q[3];
cx q[2],q[1];
cx q[3],q[2];
ry(-pi/4) q[0];
cz q[1],q[0];
ry(pi/4) q[0];
cx q[0],q[1];
