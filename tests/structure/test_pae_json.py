import json

import numpy as np
import pytest

from foldlens.errors import FoldlensError
from foldlens.structure.pae import read_json


@pytest.mark.parametrize("layout", [{}, {"separators": (",", ":")}, {"indent": 2}])
@pytest.mark.parametrize(
    "matrix",
    [
        [[0, 31], [7, 0]],
        [[0.25, 31.75], [7, 1e-7]],
        [[0, 300], [-1, 0]],
        [[0.5, None], [float("nan"), 1]],
        [[[0, 1], [2, 3]]],
        [[4]],
    ],
)
def test_a_matrix_is_read_as_json_has_it(matrix, layout):
    content = {
        "note": 'as in "pae": [[9]]',
        "contact_probs": [[1.0, 0.5], [0.5, 1.0]],
        "earlier": {"pae": [[8, 8], [8, 8]]},
        "pae": matrix,
    }
    found = read_json(json.dumps(content, **layout).encode(), "pae.json")
    np.testing.assert_array_equal(found, np.array(matrix, np.float32), strict=True)


@pytest.mark.parametrize(
    "text", ["[[1, 2], [3]]}", "[[1 2], [3 4]]}", "[[1, 2], [3, 4]]", "[[1, 2"]
)
def test_a_damaged_matrix_is_refused(text):
    with pytest.raises(FoldlensError, match="not a readable PAE file"):
        read_json(b'{"pae": ' + text.encode(), "pae.json")
