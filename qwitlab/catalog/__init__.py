"""From names, files and Qiskit objects to states and proven witnesses."""
