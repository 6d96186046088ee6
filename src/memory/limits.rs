//! How much memory Linux lets this process fill: the machine's, or a container's or batch job's.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The files of a control group that hold its limit and its use, and the prefix in `memory.stat`.
type Names = [&'static str; 3];
const VERSION_1: Names = ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_"];
const VERSION_2: Names = ["memory.max", "memory.current", ""];
/// Version 1 writes "no limit" as a number above this.
const UNLIMITED: u64 = 1 << 60;

pub struct Limits {
    meminfo: PathBuf,
    /// Those of the process's control group and its ancestors that have a limit.
    groups: Vec<(PathBuf, Names)>,
}

impl Limits {
    pub fn find(root: &Path) -> Self {
        let mut groups = Vec::new();
        let memberships = read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
        for line in memberships.lines() {
            let (mount, names, own) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
                [_, "", own] => ("sys/fs/cgroup", VERSION_2, own),
                [_, "memory", own] => ("sys/fs/cgroup/memory", VERSION_1, own),
                _ => continue,
            };
            // Slurm limits an ancestor. A container may see its own group as the topmost.
            for group in Path::new(own.trim_start_matches('/')).ancestors() {
                let folder = root.join(mount).join(group);
                if number(&folder.join(names[0])).is_some_and(|limit| limit < UNLIMITED) {
                    groups.push((folder, names));
                }
            }
        }
        let meminfo = root.join("proc/meminfo");
        Self { meminfo, groups }
    }

    /// Swap counts as free, and so does the cache of files, which the system drops when it must.
    pub fn left(&self) -> Option<usize> {
        let report = read_to_string(&self.meminfo).ok()?;
        let in_groups = self.groups.iter().filter_map(left_in_group);
        let free = in_groups.fold(1024 * field(&report, "MemAvailable:")?, u64::min);
        usize::try_from(free + 1024 * field(&report, "SwapFree:")?).ok()
    }
}

fn left_in_group((folder, [limit, usage, prefix]): &(PathBuf, Names)) -> Option<u64> {
    let report = read_to_string(folder.join("memory.stat")).ok()?;
    let bytes = |name: &str| field(&report, &format!("{prefix}{name} ")).unwrap_or(0);
    let cache = bytes("active_file") + bytes("inactive_file") + bytes("slab_reclaimable");
    let used = number(&folder.join(usage))?.saturating_sub(cache);
    Some(number(&folder.join(limit))?.saturating_sub(used))
}

/// The bytes that this process has filled.
pub fn resident() -> Option<usize> {
    let report = read_to_string("/proc/self/status").ok()?;
    usize::try_from(1024 * field(&report, "RssAnon:")?).ok()
}

fn number(file: &Path) -> Option<u64> {
    read_to_string(file).ok()?.trim().parse().ok()
}

fn field(report: &str, name: &str) -> Option<u64> {
    let value = report.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// What is left on a made-up system with these files, and 1,024,000 bytes free.
    fn left(name: &str, files: &[(&str, &str)]) -> Option<usize> {
        let root = std::env::temp_dir().join(format!("graphgauge-{name}-{}", std::process::id()));
        let machine = ("proc/meminfo", "MemAvailable:  1000 kB\nSwapFree: 0 kB\n");
        for (path, text) in files.iter().chain([&machine]) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let left = Limits::find(&root).left();
        fs::remove_dir_all(root).unwrap();
        left
    }

    #[test]
    fn a_job_is_held_to_the_limit_of_its_ancestor() {
        let files = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "9000\n"),
            ("sys/fs/cgroup/job/memory.current", "8000\n"),
            (
                "sys/fs/cgroup/job/memory.stat",
                "anon 7680\ninactive_file 300\nactive_file 20\n",
            ),
        ];
        assert_eq!(left("job", &files), Some(1320));
    }

    #[test]
    fn a_container_of_version_1_sees_its_group_at_the_top() {
        let files = [
            (
                "proc/self/cgroup",
                "5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n",
            ),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "8000\n"),
            (
                "sys/fs/cgroup/memory/memory.stat",
                "active_file 1\ntotal_active_file 20\n",
            ),
        ];
        assert_eq!(left("container", &files), Some(1020));
    }

    #[test]
    fn without_a_limit_the_machine_decides() {
        assert_eq!(
            left("bare", &[("proc/self/cgroup", "0::/\n")]),
            Some(1_024_000)
        );
    }
}
