import pytest
from graphgauge import InputError, links


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "scores.csv").write_text(text, encoding="utf-8")
        columns = links.read_scores(tmp_path / "scores.csv", **options)
        return {name: [side.tolist() for side in sides] for name, sides in columns.items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "score,label\n0.9,1\n0.25,0\n-1e-3,0\n",
        "0.9,1\n0.25,0\n-1e-3,0\n",
        "1 2 1 0.9\n1 3 0 0.25\n2 3 0 -0.001\n",
        "Results\n\nLabel;Score\nTRUE;0,9\nFALSE;0,25\n;\nFALSE;-1,00E-03\n",
        ",source,target,y_true,gcn\n0,0,1,1.0,0.9\n1,1,0,0.0,0.25\n2,1,1,0.0,-0.001\n",
        "left\tright\ttarget\tprob\n5\t6\t1\t.9\n7\t8\t-1\t.25\n5\t8\t-1\t−0.001\n",
        'label,score\nyes,"0,9"\nno,"0,25"\nno,"-0,001"\n',
    ],
)
def test_scores_as_people_save_them(read, text):
    assert list(read(text).values()) == [[[0.9], [0.25, -0.001]]]


def test_every_method_and_nothing_else_is_read(read):
    text = "Unnamed: 0,label,cn,pa,gcn\n0,1,3,40,0.9\n1,0,0,12,0.2\n"
    assert read(text) == {"cn": [[3], [0]], "pa": [[40], [12]], "gcn": [[0.9], [0.2]]}
    assert read("0,1\n0.9,1.0\n0.2,0.0\n") == {"0": [[0.9], [0.2]]}


def test_the_decimal_mark_settles_thousands(read):
    text = 'label,pa\n1,"1,200"\n0,950\n'
    assert read(text, decimal=".") == {"pa": [[1200], [950]]}
    assert read(text, decimal=",") == {"pa": [[1.2], [950]]}
    assert read("label;pa\n1;1,200\n0;2,5\n") == {"pa": [[1.2], [2.5]]}
    assert read("label;pa\n1;1.200,5\n0;2\n", decimal=",") == {"pa": [[1200.5], [2]]}
    with pytest.raises(InputError, match="'2,5' in column 2"):
        read("label;pa\n1;1,200\n0;2,5\n", decimal=".")


def test_several_methods_and_groups(read):
    text = "source,target,query,label,a,b\nx,y,q,1,9,inf\nx,z,r,0,1,2\nx,w,r,1,8,7\nx,v,q,0,3,4\n"
    assert read(text) == {"a": [[9, 8], [1, 3]], "b": [[float("inf"), 7], [2, 4]]}
    assert read(text, scores="a", group="query") == {"a": [[9, 8], [[3], [1]]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("score,label\n0.9,1\nnan,0\n", 'line 3: "nan" in column 1 is not a number'),
        ("score,label\n0.9,1\n,0\n", "line 3: column 1 is empty"),
        ("score,label\n90%,1\n20%,0\n", 'line 2: "90%"'),
        ("score;label\n1.5;1\n1,234;0\n", "line 3.*decimal mark"),
        ("score,label\n0,9,1\n0,2,0\n", "line 2: there are 3 columns"),
        ("score,label\n0.9,2\n0.1,0\n", "the label 2"),
        ("score,label\n0.9,1\n0.5,-1\n0.1,0\n", "both 0 and -1"),
        ("score,label\n0.9,1\n", "one with 0"),
        ("1,1\n0,0\n1,0\n", "several columns.*label="),
        ("5,6,7,1\n5,8,3,0\n", "scores="),
        ("label,walks,paths,gcn\n1,3,40,0.9\n0,0,12,0.2\n", "'walks' and 'paths'.*scores="),
        ("1,3,40,0.9\n0,5,12,0.2\n", "ids or scores.*scores="),
        ("label,a,gcn\n1,nan,0.9\n0,nan,0.2\n", "'a' holds 'nan'.*scores="),
        ("label,a,gcn\n1,tensor(0.9),0.9\n0,tensor(0.1),0.2\n", "'a' holds 'tensor"),
        ("label,a,gcn\n1,90%,0.9\n0,10%,0.2\n", "'a' holds '90%'"),
        ("label,a,gcn\n" + "1,,0.9\n" * 30 + "0,0.1,0.2\n", "'a' begins empty"),
        ('label,pa\n1,"1,200"\n1,"2,450"\n0,950\n0,30\n', "thousands.*decimal="),
        ("label,pa\n" + "0,950\n" * 2000 + '1,"1,000"\n', "thousands.*decimal="),
        ("label;pa\n1;1.200\n0;950\n", "thousands.*decimal="),
        ("0,1\n0.9,1\n0.2,0\n", "header=True"),
    ],
)
def test_a_bad_file_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
