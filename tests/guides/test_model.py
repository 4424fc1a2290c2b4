"""docs/guides/model.md."""

from tests.guides.following import Guide

ON_THE_CPU = "loss 0.0259"


def test_the_repair_and_the_workaround_give_the_cpus_loss(standin, tmp_path):
    guide = Guide("model.md", tmp_path)

    guide.follow(standin(faults=["silu-ignores-strides"]))

    assert ON_THE_CPU not in guide.output_of("python train.py")
    assert ON_THE_CPU in guide.output_of("--repair")
    assert ON_THE_CPU in guide.output_of("python mended.py")
