#include <stdio.h>

#include "support.h"

enum { SIZE = 48, PIXELS = SIZE * SIZE };

static reach_clip_settings settings(size_t frames) {
    return (reach_clip_settings){frames, SIZE, {0, 0, 0}, {1, 1, 1}, 3, 20, 1.0 / 30};
}

static double *steady_times(size_t count, double rate_hz) {
    double *times_s = zeros(count, sizeof *times_s);
    for (size_t i = 0; i < count; i++)
        times_s[i] = 5 + (double)i / rate_hz;
    return times_s;
}

static reach_image grey(size_t level) {
    return (reach_image){memset(zeros(70, 3 * 50UL), (int)level, 70UL * 3 * 50), 70, 50, 0};
}

static long level_shown(const reach_tensors *inputs, size_t step) {
    return lrintf(255 * reach_tensors_find(inputs, "input.rgb")->data[step * PIXELS]);
}

START_TEST(the_middle_frame_of_each_segment_is_shown) {
    static const struct {
        size_t count;
        long shown[4];
    } cases[] = {{40, {5, 15, 25, 35}}, {4, {0, 1, 2, 3}}, {2, {0, 0, 1, 1}}, {7, {0, 2, 4, 6}}};
    const reach_clip_settings four = settings(4);
    const size_t count = cases[_i].count;
    reach_clip *clip;
    reach_tensors *inputs;
    size_t wanted = 0;
    OK(reach_clip_create(context, &four, steady_times(count, 30), count, &clip, &error));
    for (size_t i = 0; i < count; i++) {
        const reach_image frame = grey(i);
        wanted += reach_clip_wants(clip, i);
        OK(reach_clip_push(clip, reach_clip_wants(clip, i) ? &frame : NULL, &error));
    }
    ck_assert_uint_le(wanted, 8);
    OK(reach_clip_finish(clip, &inputs, &error));
    for (size_t step = 0; step < 4; step++)
        ck_assert_int_eq(level_shown(inputs, step), cases[_i].shown[step]);
    reach_tensors_destroy(inputs);
    reach_clip_destroy(clip);
}
END_TEST

START_TEST(frames_are_chosen_by_their_times) {
    const double times_s[] = {7, 7.1, 7.2, 7.3, 7.4, 7.5, 9, 10.5}; /* which last 4 s */
    const size_t shown[] = {5, 5, 6, 7};
    const reach_clip_settings four = settings(4);
    reach_clip *clip;
    reach_tensors *inputs;
    OK(reach_clip_create(context, &four, times_s, COUNT_OF(times_s), &clip, &error));
    for (size_t i = 0; i < COUNT_OF(times_s); i++) {
        const reach_image frame = grey(i);
        OK(reach_clip_push(clip, &frame, &error));
    }
    OK(reach_clip_finish(clip, &inputs, &error));
    for (size_t step = 0; step < 4; step++) {
        ck_assert_int_eq(level_shown(inputs, step), shown[step]);
        ck_assert_uint_eq(reach_clip_frame_index(&four, times_s, COUNT_OF(times_s), step),
                          shown[step]);
    }
    reach_tensors_destroy(inputs);
    reach_clip_destroy(clip);
}
END_TEST

START_TEST(jitter_in_the_times_changes_no_choice) {
    start_trial(_i);
    const size_t count = pick(2, 400);
    const reach_clip_settings s = settings(pick(1, 64));
    double *times_s = steady_times(count, 30);
    for (size_t i = 0; i < count; i++)
        times_s[i] += (double)pick(0, 8) / 1000;
    for (size_t step = 0; step < s.frames; step++)
        ck_assert_uint_eq(reach_clip_frame_index(&s, times_s, count, step),
                          (2 * step + 1) * count / (2 * s.frames));
}
END_TEST

START_TEST(flow_is_in_pixels_a_thirtieth_of_a_second) {
    static const double rates_hz[] = {15, 24, 30, 60, 240};
    const reach_clip_settings three = settings(3);
    const size_t count = (size_t)rates_hz[_i] / 3;
    const double *times_s = steady_times(count, rates_hz[_i]);
    reach_clip *clip;
    reach_tensors *inputs;
    OK(reach_clip_create(context, &three, times_s, count, &clip, &error));
    for (size_t i = 0; i < count; i++) {
        const reach_image frame =
            texture(SIZE, SIZE, 30 * 0.8 * times_s[i], 30 * -0.6 * times_s[i]);
        OK(reach_clip_push(clip, &frame, &error));
    }
    OK(reach_clip_finish(clip, &inputs, &error));
    const float *centre = reach_tensors_find(inputs, "input.flow")->data + (PIXELS + SIZE) / 2;
    static const double expected_px[] = {0.8, -0.6, 1};
    for (size_t i = 0; i < 9; i++)
        ck_assert_double_eq_tol(20 * centre[i * PIXELS], expected_px[i / 3], 0.1);
    reach_tensors_destroy(inputs);
    reach_clip_destroy(clip);
}
END_TEST

START_TEST(misuse_is_refused) {
    const reach_clip_settings two = settings(2), none = settings(0);
    const reach_image frame = grey(0);
    reach_clip *clip;
    reach_tensors *inputs;
    FAILS(reach_clip_create(context, &none, (double[]){0, 1}, 2, &clip, &error), "frames must");
    FAILS(reach_clip_create(context, &two, (double[]){0}, 1, &clip, &error), "has 1 frame");
    FAILS(reach_clip_create(context, &two, (double[]){1, 0}, 2, &clip, &error), "frame 1");
    FAILS(reach_clip_create(context, &two, (double[]){0, NAN}, 2, &clip, &error), "frame 1");
    FAILS(reach_clip_create(context, &two, (double[]){1, 1}, 2, &clip, &error), "same time");
    OK(reach_clip_create(context, &two, (double[]){0, 1}, 2, &clip, &error));
    FAILS(reach_clip_push(clip, NULL, &error), "needs frame 0");
    OK(reach_clip_push(clip, &frame, &error));
    FAILS(reach_clip_finish(clip, &inputs, &error), "1 supplied");
    OK(reach_clip_push(clip, &frame, &error));
    FAILS(reach_clip_push(clip, &frame, &error), "only 2 frames");
    reach_clip_destroy(clip);
}
END_TEST

START_TEST(a_folder_is_read_in_natural_order) {
    static const char *const names[] = {"f2.png", "F03.PNG", "f10.png", "g1.png"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const reach_image frame = grey(10 * i);
        OK(reach_image_save(&frame, names[i], &error));
    }
    write_file("._f2.png", "x", 1);
    write_file("notes.txt", "x", 1);
    const reach_clip_settings four = settings(4);
    reach_source *source;
    reach_tensors *inputs;
    OK(reach_source_open_folder(context, ".", 30, &source, &error));
    OK(reach_source_read(context, source, &four, &inputs, NULL, &error));
    for (size_t step = 0; step < 4; step++)
        ck_assert_int_eq(level_shown(inputs, step), 10 * step);
    reach_tensors_destroy(inputs);
    reach_source_close(source);
}
END_TEST

static double triangle(size_t from, size_t to, size_t input, size_t output) {
    const double step = (double)from / (double)to;
    return fmax(0, 1 - fabs((double)input + 0.5 - ((double)output + 0.5) * step) / fmax(step, 1));
}

START_TEST(resizing_is_a_triangle_filter) {
    start_trial(_i);
    use_context(_i, 1);
    reach_image images[2];
    for (size_t i = 0; i < 2; i++) {
        const size_t width = pick(1, i ? 30 : 100), height = pick(1, i ? 20 : 50);
        images[i] = (reach_image){zeros(height, 3 * width + 1), width, height, 3 * width + 1};
    }
    const reach_image from = images[0], to = images[1];
    for (size_t i = 0; i < from.height * from.stride; i++)
        from.pixels[i] = (uint8_t)pick(0, 255);
    OK(reach_image_resize(context, &from, &to, &error));
    double worst = 0;
    for (size_t i = 0; i < 3 * to.width * to.height; i++) {
        const size_t x = i / 3 % to.width, y = i / 3 / to.width;
        double sum = 0, total = 0;
        for (size_t v = 0; v < from.height; v++)
            for (size_t u = 0; triangle(from.height, to.height, v, y) > 0 && u < from.width; u++) {
                const double weight =
                    triangle(from.height, to.height, v, y) * triangle(from.width, to.width, u, x);
                sum += weight * from.pixels[v * from.stride + 3 * u + i % 3];
                total += weight;
            }
        worst = fmax(worst, fabs(to.pixels[y * to.stride + 3 * x + i % 3] - sum / total));
    }
    ck_assert_double_lt(worst, 0.501);
}
END_TEST

void add_clip_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_middle_frame_of_each_segment_is_shown, 0, 4);
    tcase_add_test(tests, frames_are_chosen_by_their_times);
    tcase_add_loop_test(tests, jitter_in_the_times_changes_no_choice, 0, 20);
    tcase_add_loop_test(tests, flow_is_in_pixels_a_thirtieth_of_a_second, 0, 5);
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_test(tests, a_folder_is_read_in_natural_order);
    tcase_add_loop_test(tests, resizing_is_a_triangle_filter, 0, 24);
}
