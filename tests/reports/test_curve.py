import sys

import numpy as np
import pytest
from region_twins import noise

import huetree as ht
from huetree.reports.curve import encode_plot, plot_sigma, sigma_curve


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
