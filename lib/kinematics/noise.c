#include "kinematics/noise.h"

#include "kinematics/speed.h"

/* Of the length of a vector whose three parts are normal, with an SD of 1. */
static const double length_lower_quartile = 1.1011, length_mean = 1.5958;
static const double power_cutoff_hz = 1; /* how quickly the Wiener filter follows the movement */

/* A fourth difference leaves next to nothing of an arm's movement, and multiplies the variance of
 * white noise by 1 + 16 + 36 + 16 + 1. The quieter quarter counts, where the arm adds least. */
double reach_position_noise(const reach_point *path, size_t count, double *work) {
    if (count < 5)
        return 0;
    for (const reach_point *p = path; p + 4 < path + count; p++)
        work[p - path] =
            norm(plus(plus(p[0], p[4]), minus(times(6, p[2]), times(4, plus(p[1], p[3])))));
    return fmax(reach_quantile(work, count - 4, 0.25) / (sqrt(70) * length_lower_quartile), 0);
}

/* Such noise forgets its place within the lag. The quietest tenth of its steps are then about 1.1
 * SD long, and its farthest points lie under 7 SD apart. */
double reach_wander(const reach_point *path, size_t count, double rate_hz, double *work) {
    const double lag_s = 0.5, least_s = 3, steps_across = 6;
    if ((double)count < least_s * rate_hz)
        return 0;
    const size_t lag = (size_t)ceil(lag_s * rate_hz);
    for (size_t i = lag; i < count; i++)
        work[i - lag] = distance(path[i], path[i - lag]);
    return fmax(steps_across * reach_quantile(work, count - lag, 0.1), 0);
}

/* Of a second-order Butterworth filter that is used twice. A cutoff of 0 passes nothing. */
static double gain_at(double omega, double rate_hz, double cutoff_hz) {
    return cutoff_hz < rate_hz / 2
               ? 1 / (1 + pow(tan(omega / 2) / tan(M_PI * cutoff_hz / rate_hz), 4))
               : 1;
}

/* The SD along one axis of the velocity that noise leaves between two cutoffs: the integral over
 * frequency of the squared gain of the filters and of a central difference. */
static double band_noise(double position_noise, double rate_hz, double low_hz, double high_hz) {
    enum { STEPS = 100 };
    const double end = fmin(M_PI, 16 * M_PI * high_hz / rate_hz); /* nothing passes beyond this */
    double power = 0;
    for (int i = 0; i < STEPS; i++) {
        const double omega = end * (i + 0.5) / STEPS;
        const double gain = gain_at(omega, rate_hz, high_hz) - gain_at(omega, rate_hz, low_hz);
        power += pow(rate_hz * sin(omega) * gain, 2);
    }
    return position_noise * sqrt(power * end / (M_PI * STEPS));
}

double reach_speed_noise(double position_noise, double rate_hz, double cutoff_hz) {
    return length_mean * band_noise(position_noise, rate_hz, 0, cutoff_hz);
}

void reach_denoise_speed(filtered_hand fine, filtered_hand coarse, double position_noise,
                         double *speed) {
    const size_t count = fine.paths->count;
    const double rate_hz = fine.paths->rate_hz;
    const double low = band_noise(position_noise, rate_hz, 0, coarse.cutoff_hz),
                 band = band_noise(position_noise, rate_hz, coarse.cutoff_hz, fine.cutoff_hz),
                 all = band_noise(position_noise, rate_hz, 0, fine.cutoff_hz);
    double *power = fine.paths->scratch;
    for (size_t i = 0; i < count; i++) {
        const reach_point detail = minus(reach_velocity_at(fine.paths, REACH_HAND, i),
                                         reach_velocity_at(coarse.paths, REACH_HAND, i));
        power[i] = fmax(dot(detail, detail), 0);
    }
    reach_butterworth(power, count, rate_hz, power_cutoff_hz);
    for (size_t i = 0; i < count; i++) {
        const double kept = power[i] > 3 * band * band ? 1 - 3 * band * band / power[i] : 0;
        const reach_point velocity = between(reach_velocity_at(coarse.paths, REACH_HAND, i),
                                             reach_velocity_at(fine.paths, REACH_HAND, i), kept);
        const double left = low + kept * (all - low);
        if (!isnan(speed[i]))
            speed[i] = sqrt(fmax(dot(velocity, velocity) - 3 * left * left, 0));
    }
}
