/* The fast Fourier transform, of a size that is a power of two. */
#ifndef REACH_KINEMATICS_FFT_H
#define REACH_KINEMATICS_FFT_H

#include <complex.h>
#include <stddef.h>

/* Fills in the size / 2 factors that both directions need. */
void reach_fft_twiddles(double complex *twiddles, size_t size);
/* In place. It leaves the bins in bit-reversed order. */
void reach_fft(double complex *x, size_t size, const double complex *twiddles);
/* Takes them in that order, and gives `size` times the signal. */
void reach_inverse_fft(double complex *x, size_t size, const double complex *twiddles);

#endif
