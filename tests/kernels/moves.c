#include "checks.h"

double check_copy(const kernel_set *kernels) {
    runs r = {.length = pick(0, 50), .count = {pick(1, 3), 4}};
    r.from_stride[1] = r.length + pick(0, 2);
    r.from_stride[0] = r.count[1] * r.from_stride[1];
    r.to_stride[0] = r.length + pick(0, 2);
    r.to_stride[1] = r.count[0] * r.to_stride[0];
    const size_t count = r.count[1] * r.to_stride[1];
    r.from = noise(r.count[0] * r.from_stride[0]);
    r.to = noise(count);
    double *expected = widen(r.to, count);
    for (size_t i = 0; i < r.count[0]; i++)
        for (size_t j = 0; j < r.count[1]; j++)
            for (size_t x = 0; x < r.length; x++)
                expected[i * r.to_stride[0] + j * r.to_stride[1] + x] =
                    r.from[i * r.from_stride[0] + j * r.from_stride[1] + x];
    kernels->move->copy(&r);
    return largest_error(r.to, expected, count);
}

double check_transpose(const kernel_set *kernels) {
    const size_t rows = coin() ? pick(1, 4) : pick(1, 40), columns = pick(1, 70);
    const size_t from_stride = columns + pick(0, 2), to_stride = rows + coin();
    const float *from = noise(rows * from_stride);
    float *to = noise(columns * to_stride);
    double *expected = widen(to, columns * to_stride);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            expected[column * to_stride + row] = from[row * from_stride + column];
    kernels->move->transpose(to, to_stride, from, from_stride, rows, columns);
    return largest_error(to, expected, columns * to_stride);
}

static double max_or_nan(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : fmax(a, b);
}

static void scatter_specials(float *values, size_t count) {
    static const float specials[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < count / 20; i++)
        values[pick(0, count - 1)] = specials[pick(0, 3)];
}

static double window_at(const window_args *w, size_t output, size_t channel) {
    double result = w->kind == WINDOW_MAX ? -INFINITY : 0;
    for (size_t tap = 0; tap < w->taps[0] * w->taps[1] * w->taps[2]; tap++) {
        const size_t line = tap / w->taps[2],
                     column = w->start + output * w->step + tap % w->taps[2];
        if (column >= w->width)
            continue;
        const double x = w->x[(line * w->width + column) * w->channels + channel];
        const double weight = w->kind == WINDOW_SUM ? 1 : w->weights[tap * w->channels + channel];
        result = w->kind == WINDOW_MAX ? max_or_nan(result, x) : result + x * weight;
    }
    result = result * w->scale + (w->bias ? w->bias[channel] : 0);
    return w->merge ? max_or_nan(result, w->y[output * w->y_stride + channel]) : result;
}

double check_window(const kernel_set *kernels) {
    window_args w = {.kind = (window_kind)pick(WINDOW_MAX, WINDOW_WEIGHTED)};
    w.channels = coin() ? 64 : pick(1, 90);
    w.outputs = pick(1, 10);
    w.width = pick(1, 24);
    w.start = -(ptrdiff_t)pick(0, 3);
    w.step = pick(1, 3);
    size_t x_floats = w.channels, weight_floats = w.channels;
    for (int axis = 2; axis >= 0; axis--) {
        w.taps[axis] = pick(1, 3);
        w.x_stride[axis] = x_floats;
        w.weight_stride[axis] = weight_floats;
        x_floats *= axis == 2 ? w.width : w.taps[axis];
        weight_floats *= w.taps[axis];
    }
    w.x = noise(x_floats);
    w.weights = noise(weight_floats);
    w.scale = uniform(0.5F, 2);
    w.bias = coin() ? noise(w.channels) : NULL;
    w.y_stride = w.channels + pick(0, 2);
    w.y = noise(w.outputs * w.y_stride);
    w.merge = coin();
    if (w.kind == WINDOW_MAX && coin()) {
        scatter_specials((float *)w.x, x_floats);
        scatter_specials(w.y, w.outputs * w.y_stride);
    }

    double *expected = widen(w.y, w.outputs * w.y_stride);
    for (size_t i = 0; i < w.outputs; i++)
        for (size_t channel = 0; channel < w.channels; channel++)
            expected[i * w.y_stride + channel] = window_at(&w, i, channel);
    kernels->window->slide(&w);
    for (size_t i = 0; i < w.outputs * w.y_stride; i++)
        if (isnan(w.y[i]) && isnan(expected[i]))
            expected[i] = w.y[i] = 0;
    return largest_error(w.y, expected, w.outputs * w.y_stride);
}
