/* Shows a confusion matrix. */
#include "eval.h"

enum { CELL = 64, MARGIN = 60, LINE = 18 };

static int count_at(const json_t *matrix, size_t label, size_t score) {
    return (int)json_integer_value(json_array_get(json_array_get(matrix, label), score));
}

void print_confusion(const json_t *report) {
    const json_t *matrix = json_object_get(report, "confusion");
    const size_t classes = json_array_size(matrix);
    printf("%8s", "Score:");
    for (size_t score = 0; score < classes; score++)
        printf("%7zu", score);
    for (size_t label = 0; label < classes; label++) {
        printf("\nLabel %-2zu", label);
        for (size_t score = 0; score < classes; score++)
            printf("%7d", count_at(matrix, label, score));
    }
    putchar('\n');
}

/* A cell is as dark as its share of the label's videos. */
static void draw_row(FILE *stream, const json_t *matrix, size_t label) {
    const size_t classes = json_array_size(matrix), y = MARGIN + label * CELL;
    int total = 0;
    for (size_t score = 0; score < classes; score++)
        total += count_at(matrix, label, score);
    for (size_t score = 0; score < classes; score++) {
        const int count = count_at(matrix, label, score);
        const double share = count ? (double)count / total : 0;
        const size_t x = MARGIN + score * CELL;
        fprintf(stream,
                "<rect x='%zu' y='%zu' width='%d' height='%d' fill='#0b4f8a' fill-opacity='%.2f' "
                "stroke='#a9b1ba'/><text x='%zu' y='%zu' fill='%s'>%d</text>\n",
                x, y, CELL, CELL, share, x + CELL / 2, y + CELL / 2 + 5,
                share > 0.65 ? "white" : "black", count);
    }
    fprintf(stream, "<text x='%d' y='%zu'>%zu</text><text x='%zu' y='%d'>%zu</text>\n", MARGIN - 14,
            y + CELL / 2 + 5, label, y + CELL / 2, MARGIN - 10, label);
}

void draw_confusion(FILE *stream, const void *report) {
    const json_t *matrix = json_object_get(report, "confusion");
    const size_t classes = json_array_size(matrix), side = 2 * (size_t)MARGIN + classes * CELL;
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' font-size='15' "
            "font-family='sans-serif' text-anchor='middle'><title>Confusion matrix</title>"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='50%%' y='24'>Score</text>"
            "<text transform='translate(24 %zu) rotate(-90)'>Label</text>\n",
            side, side, side / 2);
    for (size_t label = 0; label < classes; label++)
        draw_row(stream, matrix, label);
    fprintf(stream, "<text x='50%%' y='%zu'>%.0f of %.0f right</text>\n", side - MARGIN + LINE + 8,
            number_at(report, "correct"), number_at(report, "compared"));
    if (text_at(report, "caution"))
        fprintf(stream,
                "<text x='50%%' y='%zu' font-size='12'>Weights not marked as clinical</text>\n",
                side - LINE + 4);
    fputs("</svg>\n", stream);
}
