"""Running a model in 8-bit integers with OpenVINO, the fast way on x86 processors."""
