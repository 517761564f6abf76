#include <complex.h>
#include <math.h>

#include "base/memory.h"
#include "kinematics/fft.h"
#include "reach/motion.h"

enum { PADDING = 1 << 4 };
static const double cutoff_hz = 10, threshold = 0.05;

static double complex turn(size_t part, size_t whole) {
    return cexp(-2 * M_PI * I * (double)part / (double)whole);
}

static size_t reverse_bits(size_t index, size_t size) {
    size_t reversed = 0;
    for (; size > 1; size /= 2, index /= 2)
        reversed = 2 * reversed + index % 2;
    return reversed;
}

/* Every PADDING-th bin of the padded transform is a short transform of the signal, shifted in
 * frequency. So the padding takes no memory. `work` has room for 1.5 times `size`. */
static void spectrum(const double *speed, size_t count, double complex *work, size_t size,
                     double *magnitudes, size_t bins) {
    double complex *twiddles = work + size;
    reach_fft_twiddles(twiddles, size);
    for (size_t shift = 0; shift < PADDING; shift++) {
        for (size_t i = 0; i < size; i++)
            work[i] = i < count ? speed[i] * turn(shift * i, PADDING * size) : 0;
        reach_fft(work, size, twiddles);
        for (size_t bin = shift; bin < bins; bin += PADDING)
            magnitudes[bin] = cabs(work[reverse_bits(bin / PADDING, size)]);
    }
}

/* Of the normalised spectrum, between the first and the last bin that reach the threshold. */
static double arc_length(const double *magnitudes, size_t bins) {
    double top = 0, length = 0;
    for (size_t i = 0; i < bins; i++)
        top = magnitudes[i] > top ? magnitudes[i] : top;
    size_t first = 0, last = bins - 1;
    while (magnitudes[first] < threshold * top)
        first++;
    while (magnitudes[last] < threshold * top)
        last--;
    for (size_t i = first; i < last; i++)
        length += hypot(1 / (double)(last - first), (magnitudes[i + 1] - magnitudes[i]) / top);
    return length;
}

reach_status reach_sparc(reach_context *context, const double *speed, size_t count, double rate_hz,
                         double *sparc, reach_error *error) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += fabs(speed[i]);
    if (!(total > 0) || !isfinite(total) || !(rate_hz > 0))
        return FAIL(error, REACH_ERROR_ARGUMENT,
                    "SPARC needs finite speeds that are not all zero, and a rate above 0");
    size_t size = 1;
    while (size < count)
        size *= 2;
    const size_t bins = (size_t)(fmin(cutoff_hz / rate_hz, 0.5) * (double)(PADDING * size)) + 1;
    double complex *work = reach_allocate(context, size + size / 2, sizeof *work);
    double *magnitudes = reach_allocate_zeroed(context, bins, sizeof *magnitudes);
    const bool ready = work && magnitudes;
    if (ready) {
        spectrum(speed, count, work, size, magnitudes, bins);
        *sparc = -arc_length(magnitudes, bins);
    }
    reach_free(context, work);
    reach_free(context, magnitudes);
    return ready ? REACH_OK : OUT_OF_MEMORY(error);
}
