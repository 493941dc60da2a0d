import pyarrow.parquet
import pytest

from samesense.tables import inputs, writing


@pytest.mark.parametrize("block", [1, 2, 100])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([None, None, 0.5], [None, None, 0.5]),
        ([1, 2, 2.5], [1.0, 2.0, 2.5]),
        ([7.0, 8, "n/a"], ["7", "8", "n/a"]),
        ([1, 2, 2**70], ["1", "2", str(2**70)]),
        ([2**60 + 1, 2, 0.5], [str(2**60 + 1), "2", "0.5"]),
        ([0.5, 2, 2**60 + 1], ["0.5", "2", str(2**60 + 1)]),
    ],
)
def test_a_parquet_column_keeps_its_values_wherever_the_blocks_end(tmp_path, monkeypatch, block, cells, expected):
    monkeypatch.setattr(inputs, "CHUNK_ROWS", block)
    writing.write_rows([("id", "cell"), *enumerate(cells)], tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict() == {"id": [0, 1, 2], "cell": expected}
