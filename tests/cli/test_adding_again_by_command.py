import pandas as pd


def test_known_cells_are_overwritten_only_when_asked(invoke, tmp_path):
    def lands():
        invoke("export job -o labels.csv")
        return pd.read_csv(tmp_path / "labels.csv")["land"].tolist()

    (tmp_path / "first.csv").write_bytes("item,text,land\na,猫,日本\nb,犬,Kenya\n".encode("iso2022_jp"))
    (tmp_path / "second.csv").write_text("item,text,land\na,猫,Chile\nb,犬,\n", encoding="utf-8")
    invoke("init job --items first.csv --classes x,y --encoder none --encoding iso2022_jp")
    assert "a has '日本', and the table 'Chile'" in invoke("add job second.csv --dry-run").stderr
    assert "--overwrite" in invoke("add job second.csv").stderr
    assert lands() == ["日本", "Kenya"]
    invoke("add job second.csv --overwrite")
    assert lands() == ["Chile", "Kenya"]
