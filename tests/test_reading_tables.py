"""Tables are read rightly, or the file is named with the cause."""

import pytest
from support import node

from graphkb.formats import sources
from graphkb.formats.text import Unreadable

BANK = "Date,Payee,Amount\n2026-03-01,Rent,-900.00\n2026-03-02,Salary,3100.00\n"
BANK_TEXT = "Date: 2026-03-01 | Payee: Rent | Amount: -900.00\nDate: 2026-03-02 | Payee: Salary | Amount: 3100.00"


def read(content):
    return sources.extract(content.encode(), "csv").text


@pytest.mark.parametrize(
    "content",
    [
        "Rent,900\nSalary,3100\n",
        "Rent,2000\nSalary,3100\nGas,40\n",
        "Rent,900\nGas,included\nFood,300\nPhone,20\n",
        "Rent,n/a,2026-03-01\nGas,40,2026-03-02\n",
        "01.03.2026,Rent,-900\n02.03.2026,Salary,3100\n",
        "Rent,Housing\nSalary,Income\nGas,Utilities\n",
        "Ann Lee,ann@example.com\nBo Chen,bo@example.com\n",
        "INV-17,paid\nINV-18,open\n",
        "Monday,gym\nTuesday,choir\n",
        "Ann,Kansas City,41\nBo,Oslo,38\n",
        "Name,Ann\nCity,Oslo\nTeam,Billing\n",
        "Milk,dairy product\nBread,bakery product\n",
        "Account,12345,EUR\n2026-03-01,Rent,-900\n2026-03-02,Salary,3100\n",
        "1,2,3\n4,5,6\n",
        "Rent,900\n",
        "Rent\nSalary\nGas\n",
    ],
)
def test_a_table_without_a_header_takes_no_row_for_one(content):
    assert read(content) == content.strip().replace(",", " | ")


@pytest.mark.parametrize(
    "content",
    [
        "Country,2023,2024\nNorway,5.5,5.6\nChile,19.6,19.7\n",
        "Shop,2026-01-01,2026-02-01\nNorth,5,6\nSouth,7,8\n",
        "Kiln,Cone,2024\nOld,6,12\nNew,10,30\n",
        "Bird,Wingspan\nWren,15\nKite,180\n",
        "First Name,Home Town\nAnn,Oslo\nBo,Lima\n",
        "bird,habitat\nWren,Hedges\nKite,Hills\n",
        "Bird,Habitat\nWren,Hedges and old walls near the farm\nKite,Open hills with a few tall trees\n",
        "imię,miasto\nŁukasz,Łódź\n",
        "Field,Value\nName,Ann\nCity,Oslo\n",
        "Drink,Small,Large\nWater,free,n/a\nTea,2,3\nJuice,3,4\n",
        "time,depth\ns,m\n1,20\n2,30\n",
        "item,price\nTea,2\nWater,on request\nJuice,4\nCake,5\n",
        "Q1,Q2\n10,20\n30,40\n",
    ],
)
def test_a_header_still_labels_every_row(content):
    header, *rows = (line.split(",") for line in content.splitlines())
    assert read(content).split("\n") == [" | ".join(map("{}: {}".format, header, row)) for row in rows]


@pytest.mark.parametrize(
    "above",
    [
        "Account,12345,EUR\n",
        "Account,12345,EUR\n\n",
        "Account,Everyday,EUR\n",
        "Account,12345,EUR,Ann Lee\n",
        "Statement\nAccount,12345,EUR\nFrom,2026-03-01,2026-03-31\nBalance,2200.00,\n,,\n",
        "Account Name,Account Number,Currency\nEveryday,12345,EUR\n\n",
    ],
)
def test_what_a_bank_writes_above_the_header_is_a_title(kb, docs, above):
    assert kb.ingest(docs({"bank.csv": above + BANK})).problems == []
    assert node(kb, "bank.csv").text.endswith(BANK_TEXT)
    assert [hit.title for hit in kb.recall("account").hits] == ["bank.csv"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("price\n1,50\n2,75\n", "price: 1,50\nprice: 2,75"),
        ("Gewicht\n1.200,5 kg\n3 kg\n-0,25 kg\n", "Gewicht: 1.200,5 kg\nGewicht: 3 kg\nGewicht: -0,25 kg"),
        ("1,50\n2,75\n", "1,50\n2,75"),
        ("visitors\n1,200\n3,400,000\n", "visitors: 1,200\nvisitors: 3,400,000"),
        ("name\nSmith, Ann\nChen, Bo\n", "name: Smith, Ann\nname: Chen, Bo"),
        ("x,y\n1,50\n2,75\n", "x: 1 | y: 50\nx: 2 | y: 75"),
        ("Miete;900,50\nStrom;40,20\n", "Miete | 900,50\nStrom | 40,20"),
        ("1,5;2,5\n3,5;4,5\n", "1,5 | 2,5\n3,5 | 4,5"),
        ("Smith, Ann, Dr\t41\nChen, Bo, Mr\t38\n", "Smith, Ann, Dr | 41\nChen, Bo, Mr | 38"),
    ],
)
def test_a_comma_inside_a_value_does_not_split_it(content, text):
    assert read(content) == text


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("titles", [['"Heroes" live', "Low"], ['"Heroes', "Low", "Lodger"], ["Low", '"']])
def test_a_cell_that_begins_with_a_quote_keeps_it_and_swallows_no_row(titles, separator):
    content = "".join(f"{title}{separator}{number}\n" for number, title in enumerate(titles))
    expected = [f"title: {title} | copies: {number}" for number, title in enumerate(titles)]
    assert read(f"title{separator}copies\n{content}").split("\n") == expected


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('note\tcopies\n"two\nlines, ""quoted"""\t1\n', 'note: two lines, "quoted" | copies: 1'),
        ('title\tformat\nLow\t"LP\nHeroes\t12"\n', 'title: Low | format: "LP\ntitle: Heroes | format: 12"'),
        ('name,address\nAnn,"1 Main St\nOslo, Norway"\n', "name: Ann | address: 1 Main St Oslo, Norway"),
        ('note,copies\n"hot, strong" ,1\n', "note: hot, strong | copies: 1"),
        ("item,price\nTea,2\nitem,price\nJam,3\n", "item: Tea | price: 2\nitem: Jam | price: 3"),
        (
            "item,price\nTea,2\n\nStaff\nname,age,town\nAnn,41,Oslo\n",
            "item: Tea | price: 2\nStaff\nname: Ann | age: 41 | town: Oslo",
        ),
        ("Account,12345,EUR\nPayee,Amount,Currency\nRent,900,EUR\n", "Payee: Rent | Amount: 900 | Currency: EUR"),
        ("Household costs\nRent,900\nGas,40\n", "Rent | 900\nGas | 40"),
    ],
)
def test_quoted_joined_and_stacked_tables(content, text):
    assert read(content) == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,amount\nRent,900,EUR\nSalary,3100,EUR\nGas,40,EUR\n", "row 2 has 3 cells and the header has 2"),
        ("name,city\nAnn,Oslo,Norway\nBo,Lima,Peru\nCy,Rome,Italy\n", "row 2 has 3 cells and the header has 2"),
        ("mpg,cyl\nMazda,21,6\nFiat,32,4\nVolvo,21,4\n", "row 2 has 3 cells and the header has 2"),
        ("item,price\nTea,2,50\nJam,3,20\nBun,1,10\n", "row 2 has 3 cells and the header has 2"),
        ('item,note\nTea,"hot, strong\nJam,sweet\nBun,soft\n', "row 2 is not valid CSV"),
    ],
)
def test_a_table_that_cannot_be_made_out_is_refused_with_the_row(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content)
