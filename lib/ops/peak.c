/* The rate of multiply-adds that no layer can pass. */
#include <stdatomic.h>
#include <time.h>

#include "base/cpu.h"
#include "ops/op.h"

enum { STEPS = 1 << 20 };

typedef struct trial {
    const gemm_kernels *gemm;
    atomic_llong *cpu_ns; /* of all tasks together */
} trial;

static long long thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void saturate(const void *job, size_t task, size_t worker) {
    (void)task, (void)worker;
    const trial *t = job;
    float sink = 0.5F;
    const long long start_ns = thread_cpu_ns();
    t->gemm->saturate(STEPS, &sink);
    *t->cpu_ns += thread_cpu_ns() - start_ns;
}

/* CPU time leaves out what other programs take, so a busy machine has the peak of an idle one. The
 * best of several rounds counts, since nothing can raise the rate. */
double reach_context_peak_gflops(const reach_context *context) {
    const gemm_kernels *gemm = reach_kernels_for(context->isa)->gemm;
    const size_t tasks = 4 * context->threads;
    const double cores = (double)min_size(context->threads, reach_cpu_count());
    float sink = 0.5F;
    const double flops = 2.0 * (double)(gemm->saturate(1, &sink) * STEPS * tasks);
    double best = 0;
    for (const double end = reach_seconds() + 0.2; !best || reach_seconds() < end;) {
        atomic_llong cpu_ns = 1;
        reach_parallel(context, tasks, saturate, &(trial){gemm, &cpu_ns});
        const double gflops = cores * flops / (double)cpu_ns;
        best = gflops > best ? gflops : best;
    }
    return best;
}
