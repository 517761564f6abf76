#include "kinematics/fft.h"

#include <math.h>

void reach_fft_twiddles(double complex *twiddles, size_t size) {
    for (size_t k = 0; k < size / 2; k++)
        twiddles[k] = cexp(-2 * M_PI * I * (double)k / (double)size);
}

void reach_fft(double complex *x, size_t size, const double complex *twiddles) {
    for (size_t half = size / 2, stride = 1; half; half /= 2, stride *= 2)
        for (double complex *block = x; block < x + size; block += 2 * half)
            for (size_t k = 0; k < half; k++) {
                const double complex difference = block[k] - block[k + half];
                block[k] += block[k + half];
                block[k + half] = difference * twiddles[k * stride];
            }
}

void reach_inverse_fft(double complex *x, size_t size, const double complex *twiddles) {
    for (size_t half = 1, stride = size / 2; stride; half *= 2, stride /= 2)
        for (double complex *block = x; block < x + size; block += 2 * half)
            for (size_t k = 0; k < half; k++) {
                const double complex turned = block[k + half] * conj(twiddles[k * stride]);
                block[k + half] = block[k] - turned;
                block[k] += turned;
            }
}
