from foldlens.base.tables import read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.features.learned import is_new_to_network
from foldlens.structure.reading import read_structure
from labelled import random_sequence


def test_a_known_protein_and_its_mutant_are_not_new_and_a_random_one_is(examples):
    known = read_structure(examples / "enzymes" / "1EMD_A.pdb.gz").chain().sequence
    mutant = "".join("W" if at % 12 == 0 else letter for at, letter in enumerate(known))
    assert not any(map(is_new_to_network, [known, mutant, "A" * 100, "MK", ""]))
    assert all(is_new_to_network(random_sequence(seed, 100)) for seed in range(20))


def test_the_corpus_splits_are_told_apart(corpus):
    table = read_table(corpus / "cath.tsv", ["file"])
    for split, least, most in (("train", 0, 3), ("test", 46, 50)):
        new = 0
        for row in [row for row in table.rows if row["split"] == split][::40][:50]:
            chain = read_structure(table.locate(row["file"])).chain(row["chain"])
            new += is_new_to_network(
                chain.take(parse_chopping(row["chopping"], chain).rows(0)).sequence
            )
        assert least <= new <= most
