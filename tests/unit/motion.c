#include "kinematics/speed.h"
#include "support.h"

START_TEST(sparc_of_a_gaussian_is_the_published_one) {
    double speed[200], sparc;
    for (int i = 0; i < 200; i++)
        speed[i] = exp(-5 * (i / 100.0 - 1) * (i / 100.0 - 1));
    OK(reach_sparc(context, speed, 200, 100, &sparc, &error));
    ck_assert_double_eq_tol(sparc, -1.41403, 5e-6);
    FAILS(reach_sparc(context, zeros(9, sizeof(double)), 9, 100, &sparc, &error), "not all zero");
}
END_TEST

START_TEST(jerk_of_a_gaussian_is_the_published_one) {
    double speed[200];
    for (int i = 0; i < 200; i++)
        speed[i] = exp(-5 * (i / 100.0 - 1) * (i / 100.0 - 1));
    ck_assert_double_eq_tol(reach_log_dimensionless_jerk(speed, 200), -5.81636, 5e-6);
    ck_assert_double_nan(reach_log_dimensionless_jerk(speed, 2));
}
END_TEST

START_TEST(bells_are_counted_and_timed) {
    enum { REST = 20, EACH = 30 };
    const size_t bells = _i, highest = pick(0, bells - 1);
    const size_t count = (size_t)2 * REST + bells * EACH;
    double *speed = zeros(count, sizeof(double));
    for (size_t i = 0; i < bells * EACH; i++)
        speed[REST + i] = (i / EACH == highest ? 1 : 0.5) * sin(M_PI * (double)(i % EACH) / EACH);
    for (size_t i = 0; i < count; i++)
        speed[i] += uniform(0, 0.01F);
    const speed_curve curve = {speed,
                               count,
                               .first_s = 1,
                               .rate_hz = 50,
                               .threshold = 0.02,
                               .sure = 0.15,
                               .ends_between_samples = true};
    const extent e = reach_find_extent(&curve, (range){0, count});
    ck_assert_uint_eq(reach_speed_peaks(&curve, &e, zeros(count, sizeof(size_t))), bells);
    ck_assert_double_eq_tol(time_at(&curve, e.start), 1.4, 0.02);
    ck_assert_double_eq_tol((e.end - e.start) / 50, 0.6 * (double)bells, 0.03);
    ck_assert_double_eq_tol(((double)e.top - e.start) / 50, 0.6 * (double)highest + 0.3, 0.04);
}
END_TEST

/* A patch of the texture moves right by `shift` pixels over a ground that the camera pans. */
static reach_motion measure(double shift, double pan, size_t frames) {
    enum { WIDTH = 200, HEIGHT = 100 };
    reach_meter *meter;
    reach_motion motion;
    OK(reach_meter_create(context, WIDTH, HEIGHT, &meter, &error));
    for (size_t i = 0; i < frames; i++) {
        start_trial(0);
        const double t = fmin(fmax(((double)i - 5) / 30, 0), 1), camera = pan * (double)i;
        const double moved = shift * (1 - cos(M_PI * t)) / 2 + camera;
        const reach_image ground = texture(WIDTH, HEIGHT, camera, 0),
                          patch = texture(WIDTH, HEIGHT, moved, 17);
        for (size_t y = 35; y < 65; y++) {
            const size_t at = 3 * (y * WIDTH + 50 + (size_t)moved);
            memcpy(ground.pixels + at, patch.pixels + at, (size_t)3 * 30);
        }
        OK(reach_meter_push(meter, &ground, 7 + (double)i / 30, &error));
    }
    FAILS(reach_meter_push(meter, &(reach_image){zeros(3, 1), 1, 1}, 0, &error), "time");
    OK(reach_meter_finish(meter, &motion, &error));
    reach_meter_destroy(meter);
    return motion;
}

START_TEST(a_meter_takes_a_callers_frames) {
    use_context(0, 1);
    reach_motion motion = measure(40, _i * 0.5, 41);
    ck_assert(motion.status == REACH_MOTION_FOUND && motion.speed_peaks == 1);
    ck_assert_double_eq_tol(motion.start_s, 5.0 / 30, 0.1);
    ck_assert_double_eq_tol(motion.duration_s, 1, 0.15);
    ck_assert_double_eq_tol(motion.peak_speed, 0.4 * M_PI / 2, 0.05);
    reach_motion_free(context, &motion);

    motion = measure(0, _i, 12);
    ck_assert_int_eq(motion.status, _i ? REACH_MOTION_UNCLEAR : REACH_MOTION_STILL);
    ck_assert(!motion.speed && !motion.speed_peaks && motion.duration_s == 0);
}
END_TEST

void add_motion_tests(TCase *tests) {
    tcase_add_test(tests, sparc_of_a_gaussian_is_the_published_one);
    tcase_add_test(tests, jerk_of_a_gaussian_is_the_published_one);
    tcase_add_loop_test(tests, bells_are_counted_and_timed, 1, 7);
    tcase_add_loop_test(tests, a_meter_takes_a_callers_frames, 0, 2);
}
