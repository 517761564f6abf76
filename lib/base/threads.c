/* Shares tasks out on the context's pool. */
#include <pthreadpool.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/context.h"
#include "base/cpu.h"
#include "base/float_mode.h"
#include "base/watch.h"

/* Workers spin between jobs, and a job returns only once each has seen it. With more busy threads
 * than cores, that costs a time slice a job. So after such a stall, they sleep between jobs for a
 * multiple of its length. */
#define LEAST_STALL_S 0.001
#define SLEEPY_STALLS 25

typedef struct crew {
    pthreadpool_t pool;
    pid_t process; /* that has the pool's threads */
    _Atomic double sleepy_until_s;
} crew;

enum { MOST_SHARES = 64 };

/* Consecutive tasks, of which a worker has first pick. */
typedef struct share {
    _Alignas(REACH_ALIGNMENT) atomic_size_t next;
    size_t end;
} share;

typedef struct task_queue {
    task_function *function;
    const void *job;
    watch *watch;
    share *shares;
    atomic_size_t share_count;
    _Atomic double end_s; /* of the last task */
} task_queue;

typedef struct probe {
    pthread_t thread;
    pid_t id;
    pthread_mutex_t *gate;
} probe;

static void *wait_at_gate(void *argument) {
    probe *p = argument;
    p->id = gettid();
    pthread_mutex_lock(p->gate);
    pthread_mutex_unlock(p->gate);
    return NULL;
}

/* pthreadpool waits for ever for a thread that the system refuses it, so the threads are tried
 * first. Where a limit is met, half of what it allows is left to the job's memory and to others. */
static size_t possible_threads(size_t wanted) {
    probe probes[REACH_MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    size_t started = 0; /* one more than the pool starts, as a margin */
    pthread_mutex_lock(&gate);
    for (; wanted > 1 && started < wanted; started++) {
        probes[started].gate = &gate;
        if (pthread_create(&probes[started].thread, NULL, wait_at_gate, &probes[started]) != 0)
            break;
    }
    pthread_mutex_unlock(&gate);
    for (size_t i = 0; i < started; i++) {
        pthread_join(probes[i].thread, NULL);
        /* It counts against the limit until the kernel has let go of it, a moment later. */
        for (const double end_s = reach_seconds() + 0.1;
             tgkill(getpid(), probes[i].id, 0) == 0 && reach_seconds() < end_s;)
            sched_yield();
    }
    return started == wanted ? wanted : 1 + started / 2;
}

bool reach_threads_start(reach_context *context) {
    crew *c = context->crew = reach_allocate_zeroed(context, 1, sizeof *c);
    if (!c)
        return false;
    /* The host's signals must go to its own threads, and new threads inherit the mask. */
    sigset_t all, before;
    sigfillset(&all);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&all, *fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    context->threads = possible_threads(context->threads);
    c->pool = pthreadpool_create(context->threads);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    c->process = getpid();
    reach_rest(context);
    return c->pool;
}

/* A forked child has none of the pool's threads, and perhaps a lock that one of them held. */
static pthreadpool_t live_pool(const reach_context *context) {
    return context->crew && context->crew->process == getpid() ? context->crew->pool : NULL;
}

void reach_threads_stop(reach_context *context) {
    pthreadpool_destroy(live_pool(context));
    reach_free(context, context->crew);
}

/* Takes long runs of tasks at first, for locality, and single ones at the end, for balance. */
static void drain_share(const task_queue *queue, share *s, size_t worker) {
    for (size_t first = s->next; first < s->end;) {
        const size_t end = first + divide_up(s->end - first, 4);
        if (!atomic_compare_exchange_weak(&s->next, &first, end))
            continue;
        for (; first < end; first++)
            if (!cancelled(queue->watch))
                queue->function(queue->job, first, worker);
    }
}

/* A worker begins at the same part of every job, whose data may still be in its cache. Then it
 * helps the others. */
static void drain(void *argument, size_t worker) {
    task_queue *queue = argument;
    const size_t count = queue->share_count;
    const float_mode hosts = swap_float_mode(KERNEL_FLOAT_MODE);
    for (size_t i = 0; i < count; i++)
        drain_share(queue, &queue->shares[(worker + i) % count], worker);
    swap_float_mode(hosts);
    if (count > 1)
        atomic_exchange(&queue->end_s, reach_seconds());
}

void reach_parallel(const reach_context *context, size_t count, task_function *function,
                    const void *job) {
    const size_t workers = context ? min_size(context->threads, count) : 1;
    const size_t share_count = min_size(workers, MOST_SHARES);
    share shares[MOST_SHARES];
    for (size_t i = 0; i < share_count; i++) {
        const range tasks = even_part(count, share_count, i);
        shares[i] = (share){tasks.first, tasks.first + tasks.count};
    }
    task_queue queue = {function, job, context ? context->watch : NULL, shares};
    /* The pool orders memory too, but where a host's ThreadSanitizer cannot see it. So this store
     * starts the job, and each worker's exchange of `end_s` ends it. */
    atomic_store_explicit(&queue.share_count, share_count, memory_order_release);
    if (workers < 2) {
        drain(&queue, 0);
        return;
    }
    crew *c = context->crew;
    const uint32_t flags = reach_seconds() < c->sleepy_until_s ? PTHREADPOOL_FLAG_YIELD_WORKERS : 0;
    pthreadpool_parallelize_1d(live_pool(context), drain, &queue, workers, flags);
    const double now_s = reach_seconds(), stall_s = now_s - queue.end_s;
    if (stall_s > LEAST_STALL_S)
        c->sleepy_until_s = now_s + SLEEPY_STALLS * stall_s;
}

static void do_nothing(void *argument, size_t worker) {
    (void)argument, (void)worker;
}

void reach_rest(const reach_context *context) {
    pthreadpool_parallelize_1d(live_pool(context), do_nothing, NULL, context->threads,
                               PTHREADPOOL_FLAG_YIELD_WORKERS);
}
