import sys
from pathlib import Path

import numpy as np
import pytest
from region_twins import noise

import huetree as ht
from huetree.cli import main
from huetree.reports.curve import encode_plot, plot_sigma, save_curve, sigma_curve


def test_the_curve_runs_from_the_fewest_regions_to_the_most():
    tree = ht.segment(noise(150, 150), mask=noise(150, 150) > 0.2)
    counts, sigmas = sigma_curve(tree).values()
    assert counts[:3].tolist() == [tree.min_count + step for step in range(3)]
    assert (counts[-1], sigmas[-1]) == (tree.max_count, 0)
    assert np.array_equal(sigmas, tree.sigma(counts))


def test_the_plot_draws_the_curve_under_a_name_that_stays_text():
    tree = ht.segment(noise(9, 9))
    name = r"_a $\nonsense$"
    figure = plot_sigma({name: tree}, most=20)
    assert encode_plot(figure, "svg") == encode_plot(plot_sigma({name: tree}, most=20), "svg")
    assert np.array_equal(figure.axes[0].lines[0].get_ydata(), tree.sigma(range(1, 21)))


def test_without_matplotlib_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot_sigma({})


def test_the_calls_write_the_curve_and_the_adjacency_as_the_command_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("row.npy", [[0, 2, 90, 92, 40]])
    assert main(["segment", "row.npy", "-n", "3", "--curve", "a.csv", "--adjacency", "b.csv"]) == 0
    tree = ht.segment("row.npy")
    save_curve(tree, "curve.csv")
    tree.cut(3).save_adjacency("edges.csv")
    assert Path("curve.csv").read_bytes() == Path("a.csv").read_bytes()
    assert Path("edges.csv").read_bytes() == Path("b.csv").read_bytes()
    with pytest.raises(ValueError, match="format must be"):
        save_curve(tree, "curve.jpg")
