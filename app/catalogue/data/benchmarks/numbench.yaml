slug: numbench
publisher: wadhwa-et-al
name: NumBench
