"""Reading a kernel as a function of a distance, and Fourier transforms of such functions, for the proof rules."""
