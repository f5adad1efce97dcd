"""MRI to PET with a 3D conditional GAN (Yan et al. 2018)."""
