"""Time each operation against a baseline, on real datasets and then generated ones.

The two calls alternate on one thread, after compilation. Each time is the minimum CPU
time over the repeats, and each speedup is the baseline's time divided by this
package's. benchmarks.quality describes the format of a DATA_DIRECTORY.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import geometric_mean

from threadpoolctl import threadpool_limits

from benchmarks.speed_generated import GENERATED_GROUPS
from benchmarks.speed_real import REAL_GROUPS, load_datasets

GROUPS = REAL_GROUPS | GENERATED_GROUPS
MIN_REPEATS, MAX_REPEATS = 3, 300
MIN_TOTAL_SECONDS = 0.15
MAX_SECONDS_PER_CALL = 0.5
MIN_LARGE_SAMPLES = 5000


def measure_min_times(case):
    """Alternate the two calls of ``case``; return the minimum time of each, in seconds.

    Fast calls repeat to fill `MIN_TOTAL_SECONDS`. A slow call runs at least once, and
    stops repeating when its times add up to `MAX_SECONDS_PER_CALL`.
    """
    case.call()  # Compiles, or loads the cache, outside the timed calls.
    times, baseline_times = [], []
    for n_repeats in range(1, MAX_REPEATS + 1):
        for call, durations in (case.call, times), (case.baseline_call, baseline_times):
            if sum(durations) < MAX_SECONDS_PER_CALL:
                start = case.timer()
                call()
                durations.append(case.timer() - start)
        if n_repeats >= MIN_REPEATS and sum(times + baseline_times) > MIN_TOTAL_SECONDS:
            break
    return min(times), min(baseline_times)


def format_summary(speedups, large_speedups):
    summary = f"geometric mean {geometric_mean(speedups.values()):.2f}"
    if large_speedups:
        large_mean = geometric_mean(large_speedups)
        summary += f", from {MIN_LARGE_SAMPLES:,} rows {large_mean:.2f}"
    lowest_name = min(speedups, key=speedups.get)
    n_slower = sum(speedup < 1 for speedup in speedups.values())
    return (
        f"{summary}, lowest {speedups[lowest_name]:.2f} ({lowest_name}), "
        f"slower in {n_slower} of {len(speedups)}"
    )


def run_group(group, cases):
    """Print a line for each case and a summary; return the speedups by case name."""
    print(f"\n{group}: {GROUPS[group].__doc__.splitlines()[0]}")
    print(f"{'case':48}{'rows':>9}{'time ms':>11}{'baseline ms':>13}{'speedup':>9}")
    speedups, large_speedups = {}, []
    for case in cases:
        seconds, baseline_seconds = measure_min_times(case)
        speedups[case.name] = speedup = baseline_seconds / seconds
        if case.n_samples >= MIN_LARGE_SAMPLES:
            large_speedups.append(speedup)
        print(
            f"{case.name:48}{case.n_samples:9}{1000 * seconds:11.3f}"
            f"{1000 * baseline_seconds:13.3f}{speedup:9.2f}",
            flush=True,
        )
    if speedups:
        print(f"{group}: {format_summary(speedups, large_speedups)}", flush=True)
    return speedups


def plot_speedups(results, output_path):
    """Plot the speedup of each case, with one group at each y position."""
    import matplotlib.pyplot as plt

    _, ax = plt.subplots(figsize=(7, 0.32 * len(results) + 0.8), layout="constrained")
    for group_idx, speedups in enumerate(results.values()):
        ax.plot(
            list(speedups.values()),
            [group_idx] * len(speedups),
            "o",
            color="#0072B2",
            alpha=0.5,
        )
    ax.axvline(1, color="0.3")
    ax.set_yticks(range(len(results)), list(results))
    ax.set(xscale="log", xlabel="speedup over the baseline", ylim=(len(results), -1))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.figure.savefig(output_path, dpi=110)


def parse_args():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data_directories", nargs="*", type=Path, metavar="DATA_DIRECTORY"
    )
    parser.add_argument("--groups", nargs="+", choices=GROUPS, help="default: all")
    parser.add_argument(
        "--only",
        type=re.compile,
        default="",
        help="regular expression that selects datasets and generated cases by name",
    )
    parser.add_argument("--seed", type=int, default=0, help="seed of generated data")
    parser.add_argument("--record", type=Path, help="JSON file to update with speedups")
    parser.add_argument("--plot", type=Path, help="output path of a plot of speedups")
    args = parser.parse_args()
    args.groups = args.groups or list(GROUPS)
    real_groups = [group for group in args.groups if group in REAL_GROUPS]
    if real_groups and not args.data_directories:
        parser.error(f"The groups {real_groups} require a DATA_DIRECTORY.")
    return args


def main():
    args = parse_args()
    has_record = args.record and args.record.exists()
    results = json.loads(args.record.read_text()) if has_record else {}
    datasets = list(load_datasets(args.data_directories, args.only))
    for group in args.groups:
        if group in REAL_GROUPS:
            cases = REAL_GROUPS[group](datasets)
        else:
            all_cases = GENERATED_GROUPS[group](args.seed)
            cases = (case for case in all_cases if args.only.search(case.name))
        try:
            with threadpool_limits(1):
                speedups = run_group(group, cases)
        except ModuleNotFoundError as error:
            print(f"{group}: skipped, the baseline {error.name} is not installed")
            continue
        results[group] = results.get(group, {}) | speedups
        if args.record:
            args.record.write_text(json.dumps(results))
    if args.plot:
        plot_speedups(results, args.plot)


if __name__ == "__main__":
    main()
