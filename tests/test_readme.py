import pathlib
import re


def test_the_readme_example_learns(capsys):
    readme = (pathlib.Path(__file__).parents[1] / "README.md").read_text()
    exec(re.search(r"```python\n(.*?)```", readme, re.S)[1], {})
    loss, report = capsys.readouterr().out.split("\n", 1)
    assert float(loss) < 0.25
    assert "the end of a training step" in report
