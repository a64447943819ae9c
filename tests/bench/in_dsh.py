"""What the product adds to the real DeepSeek Harness."""

from rig.dsh import READ, Dsh, subagent

from .measure import ratio, side_by_side


def dsh_run(home):
    dsh = Dsh(home).install()
    ours = dsh.patches.read_text()
    home.set("pick deepseek-official/deepseek-v4-pro low --host dsh")

    def run(patches, ran):
        home.api.requests.clear()
        dsh.patches.write_text(patches)
        dsh.play()
        assert home.api.ran("w") == [ran] * subagents * 3

    dsh.rows["subagent"]["maxActiveSubagents"] = 300
    for subagents, rounds, limits in (
        (0, 11, ""),
        (30, 15, ""),
        (300, 3, ""),
        (30, 9, ", under limits"),
    ):
        home.set(*["dailyTokens 1B", "maxAgentRequests 50", "maxRepeats 9"] * bool(limits))
        calls = [subagent("w", description=f"task {number}") for number in range(subagents)]
        rounds_of_ten = [calls[at : at + 10] for at in range(0, subagents, 10)]
        home.api.scripts = {"main": rounds_of_ten, "w": [READ, READ]}
        times = side_by_side(
            rounds, ours=lambda: run(ours, "pro/low"), none=lambda: run("[]", "flash/high")
        )
        what = f"DeepSeek Harness: a run of {subagents} subagents{limits}"
        ratio(what, times["ours"], times["none"], "no plugin", 1.1)
