// Prepares w4 on a line of qubits; the same as `--state w4`.
OPENQASM 2.0;
include "qelib1.inc";
qreg q[4];
ry(pi/3) q[2];
ry(-0.9553166181245092) q[1];
cz q[2],q[1];
ry(2.186276035465284) q[1];
ry(-pi/4) q[0];
cz q[1],q[0];
ry(3*pi/4) q[0];
cx q[2],q[3];
cx q[1],q[2];
cx q[0],q[1];
x q[0];
