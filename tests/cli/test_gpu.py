"""`lyre train` on a GPU. Without one, all of these are skipped."""

import re
import subprocess

import pytest
from runs import check_run, messages, random_corpus, read_sections, record, results, trace

CUDA = "train.device=cuda"


@pytest.fixture(scope="module", autouse=True)
def gpu(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    command = [program, "train", *corpus(folder), CUDA, "train.iterations=1", "output=run"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, timeout=120)
    if "no usable GPU" in result.stderr:
        pytest.skip(messages(result)[0])


def corpus(folder, documents=60):
    return [setting for setting in random_corpus(folder, documents) if not setting.startswith("train.device")]


def with_cards_visible(lyre, arguments, names):
    """Runs a rank for each CUDA_VISIBLE_DEVICES, and returns the log."""
    command = ["timeout", "300", "mpirun", "--oversubscribe", "--bind-to", "none"]
    for name in names:
        command += ["-np", "1", "env", f"CUDA_VISIBLE_DEVICES={name}", lyre.program, *arguments, ":"]
    return subprocess.run(
        command[:-1], cwd=lyre.folder, env=lyre.environment, capture_output=True, text=True, check=True
    ).stderr


@pytest.mark.parametrize(
    ("ranks", "schedule", "rounds"), [(1, "rtt", 1), (2, "rtt", 2), (2, "lgs", 4), (3, "allreduce", 1)]
)
def test_a_run_adds_up_and_resumes_to_the_same_bytes(lyre, tmp_path, ranks, schedule, rounds):
    train = [CUDA, f"train.schedule={schedule}", f"train.rounds={rounds}"]
    settings = [*corpus(tmp_path), "model.topics=7", *train]
    lyre("train", *settings, "train.iterations=30", "output=whole", ranks=ranks)
    check_run(lyre, "whole")
    assert record(tmp_path / "whole")["device"] == "cuda"
    assert record(tmp_path / "whole")["peak_device_bytes"] > 0
    for iterations in (13, 30):
        lyre("train", *settings, f"train.iterations={iterations}", "output=resumed", ranks=ranks)
    assert results(tmp_path / "resumed") == results(tmp_path / "whole")


@pytest.mark.parametrize(
    ("ranks", "layout"),
    [
        (2, "schedule=rtt"),
        (3, "schedule=rtt rounds=2 slices=1"),
        (2, "schedule=lgs rounds=4"),
        (5, "schedule=lgs slices=1"),
        (3, "schedule=lgs stagger=false"),
        (3, "schedule=allreduce"),
    ],
)
def test_rows_from_card_to_card_give_the_chain_of_rows_through_the_host(lyre, tmp_path, ranks, layout):
    settings = [*corpus(tmp_path), CUDA, "model.topics=7", "model.seed_words=[w1 w2]", "train.iterations=12"]
    settings += [f"train.{setting}" for setting in layout.split()]
    assert "from card to card" in lyre("train", *settings, "output=direct", ranks=ranks).stderr
    lyre.environment["LYRE_CUDA_IPC"] = "0"
    assert "from card to card" not in lyre("train", *settings, "output=staged", ranks=ranks).stderr
    assert results(tmp_path / "direct") == results(tmp_path / "staged")
    direct, staged = (
        [(row["model_nonzeros"], row["loglik_per_token"]) for row in trace(tmp_path / name)]
        for name in ("direct", "staged")
    )
    assert direct == staged


@pytest.mark.parametrize("ranks", [1, 2])
def test_fixed_counts_averages_and_held_out_documents_work(lyre, tmp_path, ranks):
    settings = [*corpus(tmp_path), CUDA, "model.topics=7", "train.iterations=60", "corpus.held_out=0.2"]
    lyre("train", *settings, "model.seed_words=[w1 w2]", "train.average_last=5", "output=old", ranks=ranks)
    for iterations, output in (60, "whole"), (13, "resumed"), (60, "resumed"):
        continued = ["model.continue_from=old", f"train.iterations={iterations}", f"output={output}"]
        lyre("train", *settings, *continued, ranks=ranks)
    assert results(tmp_path / "resumed") == results(tmp_path / "whole")
    model = read_sections(tmp_path / "whole/model.lyre")
    assert model["word_topics.counts"].sum() == model["frequencies"].sum() > 2 * model["tokens"][0]
    assert float(trace(tmp_path / "whole")[-1]["perplexity"]) < 100


@pytest.mark.parametrize("setting", ["schedule=async", "schedule=nomad", "timer=auto"])
def test_the_other_schedules_keep_up_with_mallet(lyre, tmp_path, data, setting):
    # Under the timer an iteration may sample only a part of the tokens.
    iterations = 50 if "nomad" in setting else 100
    settings = [*like_mallet(data / "kos/docword.kos.txt.gz", 64), CUDA, f"train.iterations={iterations}"]
    lyre("train", *settings, f"train.{setting}", ranks=2)
    at_iteration_50 = -8.989
    assert float(trace(tmp_path / "run")[-1]["loglik_per_token"]) > at_iteration_50 - 0.04
    check_run(lyre, "run")


def test_a_run_goes_on_on_the_other_device(lyre, tmp_path):
    for iterations, device in (3, "cuda"), (6, "cpu"), (9, "cuda"):
        lyre(
            "train",
            *corpus(tmp_path),
            f"train.device={device}",
            f"train.iterations={iterations}",
            "output=run",
        )
        assert record(tmp_path / "run")["device"] == device
        check_run(lyre, "run")


def test_ranks_know_one_card_by_two_names(lyre, tmp_path):
    def budgets(*names):
        arguments = ["train", *corpus(tmp_path), CUDA, "train.iterations=1", f"output={len(names)}"]
        log = with_cards_visible(lyre, arguments, names)
        return [int(mebibytes) for mebibytes in re.findall(r"of (\d+) MiB", log)]

    # CUDA stops at a number that is no card's.
    assert max(budgets("0", "0,-1")) < 0.7 * budgets("0")[0]


@pytest.mark.parametrize("model", ["lda", "plsi"])
def test_new_documents_get_the_cpus_bytes(lyre, tmp_path, model):
    settings = [*corpus(tmp_path, 500), f"model.type={model}", "model.topics=40", "train.iterations=20"]
    lyre("train", *settings, "output=run")
    outputs = []
    for device in CUDA, "train.device=cpu":
        documents = ["corpus.txt", "corpus.vocabulary=corpus.words", device]
        lyre("infer", "run", *documents, "--output", f"{len(outputs)}.tsv")
        scores = lyre("evaluate", "run", *documents).stdout
        outputs.append(((tmp_path / f"{len(outputs)}.tsv").read_text(), scores))
    assert outputs[0] == outputs[1]
    assert len(outputs[0][0].splitlines()) == 501 and "perplexity" in outputs[0][1]


def test_a_small_budget_is_kept_and_one_too_small_is_refused(lyre, tmp_path):
    settings = [*corpus(tmp_path, 3000), "train.iterations=3"]
    streamed = lyre("train", *settings, CUDA, "train.device_memory=1MiB", "output=streamed")
    assert "tokens streamed by document" in streamed.stderr
    assert 0 < record(tmp_path / "streamed")["peak_device_bytes"] <= 1 << 20
    check_run(lyre, "streamed")

    too_small = [*settings, "model.topics=20000", "train.device_memory=1MiB"]
    [message] = messages(lyre("train", *too_small, CUDA, "output=refused", status=2))
    assert "train.device_memory is 1.0 MiB" in message and "need at least" in message
    assert "need at least" in lyre("train", *too_small, "output=fallback").stderr
    assert record(tmp_path / "fallback")["device"] == "cpu"


@pytest.mark.parametrize(("ranks", "schedule"), [(1, "rtt"), (3, "rtt"), (2, "lgs"), (2, "allreduce")])
def test_plsi_is_the_cpus_and_resumes_to_the_same_bytes(lyre, tmp_path, data, ranks, schedule):
    settings = [f"corpus.path={data}/kos/docword.kos.txt.gz", "corpus.held_out=0.1", "train.threads=1"]
    settings += ["model.type=plsi", "model.topics=50", f"train.schedule={schedule}"]
    lyre("train", *settings, "train.device=cpu", "output=cpu")
    for iterations, output in (200, "whole"), (30, "resumed"), (200, "resumed"):
        lyre("train", *settings, CUDA, f"train.iterations={iterations}", f"output={output}", ranks=ranks)
    assert record(tmp_path / "whole")["device"] == "cuda"
    assert results(tmp_path / "resumed") == results(tmp_path / "whole")
    on_cpu, on_gpu = (
        [float(row["loglik_per_token"]) for row in trace(tmp_path / name)[9::10]] for name in ("cpu", "whole")
    )
    assert on_gpu == sorted(on_gpu) and on_gpu == pytest.approx(on_cpu, abs=1e-4)


def test_plsi_that_does_not_fit_on_the_card_is_refused_or_takes_the_cpu(lyre, tmp_path):
    settings = [*corpus(tmp_path, 3000), "model.type=plsi", "train.iterations=3", "train.device_memory=1MiB"]
    assert "need at least" in messages(lyre("train", *settings, CUDA, "output=refused", status=2))[0]
    lyre("train", *settings, "output=fallback")
    assert record(tmp_path / "fallback")["device"] == "cpu"


def like_mallet(path, topics):
    model = [f"model.topics={topics}", "model.alpha_sum=50", "model.beta=0.1"]
    return [f"corpus.path={path}", *model, "train.init=uniform", "train.threads=1", "output=run"]


def final_likelihood(run):
    return float(trace(run)[199]["loglik_per_token"])


@pytest.mark.parametrize(
    ("path", "topics", "mallet"),
    [("kos/docword.kos.txt.gz", 64, -8.908), ("nips/docword.nips-pruned.txt.gz", 128, -8.355)],
)
def test_a_gpu_ends_where_mallet_does(lyre, tmp_path, data, path, topics, mallet):
    lyre("train", *like_mallet(data / path, topics), CUDA)
    assert final_likelihood(tmp_path / "run") == pytest.approx(mallet, abs=0.04)


@pytest.mark.parametrize(("schedule", "band"), [("rtt", 0.04), ("lgs", 0.08)])
def test_a_gpu_and_a_cpu_share_a_job(lyre, tmp_path, data, schedule, band):
    arguments = ["train", *like_mallet(data / "kos/docword.kos.txt.gz", 64), f"train.schedule={schedule}"]
    log = with_cards_visible(lyre, [*arguments, "train.shares=even"], ["0", ""])
    assert "rank 0: GPU" in log and "rank 1: CPU" in log
    assert final_likelihood(tmp_path / "run") == pytest.approx(-8.908, abs=band)
    check_run(lyre, "run")
