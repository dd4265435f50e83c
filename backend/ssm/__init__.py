"""The selective scan, its kernels and the Mamba layers."""
