import numpy as np
import pytest
from sklearn import decomposition
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from evs_cuda.estimators import ICA, LCA, PCA, EVSNet, SparseCoding

ALL = [EVSNet, LCA, SparseCoding, ICA, PCA]


@pytest.mark.parametrize("kind", ALL)
def test_the_defaults_pass_scikit_learns_checks(kind):
    check_estimator(kind())


@pytest.mark.parametrize("kind", ALL)
def test_it_learns_natural_patches_at_any_scale(kind, learned):
    X = 255 * learned.sample[:, :8, :8].reshape(-1, 64)
    model = kind(40, max_iter=60, batch_size=64, random_state=0).fit(X)
    untrained = kind(40, max_iter=1, learning_rate=0, random_state=0).fit(X)
    assert model.components_.shape == (40, 64)
    assert model.score(X) > (0.8 if kind in (ICA, PCA) else 0.6)  # the others pay for their codes
    if kind is not ICA:  # its code is complete from the start
        assert model.score(X) > untrained.score(X) + 0.1
    assert len(model.run_.units.query("kind != 'dead'")) >= 30


def test_pca_finds_scikit_learns_components(rng):
    X = (
        rng.standard_normal((3000, 5))
        * [8, 4, 2, 1, 0.5]
        @ np.linalg.qr(rng.standard_normal((5, 5)))[0]
        + 100
    )
    ours, theirs = PCA(3, random_state=0).fit(X), decomposition.PCA(3).fit(X)
    assert np.abs(np.diag(ours.components_ @ theirs.components_.T)).min() > 0.99
    assert ours.score(X) == pytest.approx(theirs.explained_variance_ratio_.sum(), abs=0.005)


def test_ica_unmixes_sources_and_mixes_them_again(rng):
    sources = np.stack(
        [rng.laplace(size=4000), rng.uniform(-1, 1, 4000), rng.laplace(size=4000)], 1
    )
    X = sources @ rng.standard_normal((3, 3)) + 5
    ica = ICA(random_state=0).fit(X)
    assert np.abs(np.corrcoef(ica.transform(X).T, sources.T)[:3, 3:]).max(0).min() > 0.99
    np.testing.assert_allclose(ica.inverse_transform(ica.transform(X)), X, atol=1e-3)


def test_a_grid_search_over_a_pipeline_finds_the_width_that_the_labels_need(rng):
    X = rng.standard_normal((600, 6)) * [8, 6, 3, 1, 1, 1]
    pipeline = make_pipeline(
        StandardScaler(with_std=False), PCA(random_state=0), LogisticRegression()
    )
    search = GridSearchCV(pipeline, {"pca__n_components": [1, 3]}, cv=2, n_jobs=2).fit(
        X, X[:, 2] > 0
    )
    assert search.best_params_ == {"pca__n_components": 3}
    assert search.best_score_ > 0.9


def test_a_grid_search_needs_no_labels(learned):
    X = learned.sample[:600, :8, :8].reshape(-1, 64)
    search = GridSearchCV(LCA(20, max_iter=5, random_state=0), {"alpha": [0.05, 3]}, cv=2).fit(X)
    assert search.best_params_ == {"alpha": 0.05}


@pytest.mark.parametrize("stages", ["lgn", "retina,v1,v2"])
def test_the_code_of_evsnet_is_its_last_stage(stages, rng):
    X = rng.random((60, 16))
    model = EVSNet(5, max_iter=1, settings={"stages": stages}).fit(X)
    assert model.transform(X).shape == (60, 5)
    assert model.inverse_transform(model.transform(X)).shape == X.shape
