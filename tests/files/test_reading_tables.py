"""Tables are read rightly, or the file is named with the cause."""

import pytest
from support import node

from graphkb.files import sources
from graphkb.files.text import Unreadable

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
        "Rent,TBD\nSalary,3200\nFood,410\nGas,30\n",
        "Rent,ask the landlord\nSalary,3200\nFood,410\n",
        "Rent,900 EUR\nSalary,3200\nFood,410\n",
        "Rent,,monthly\nSalary,3200,monthly\nFood,410,weekly\n",
        "Anna,Sales\nBen,Support\nCara,Support\nDev,Support\n",
        "Bob,HR\nAnn,Sales\nCy,Support\n",
        "Bob,HR\nAnn,Customer support and sales\nCy,Research and development\n",
        "Tom Price,Leeds\nAnn Lee,York\nBo Kim,Hull\n",
        "door,code\nside,a\nback,k4711\n",
        "Ann,Manager,Sales Team\nBo,Director,Web Team\n",
        "Name,Maria\nAge,34\nCity,Lisbon\nPhone,912345678\n",
        "Name,Maria\nAge,34\nHeight,170\nWeight,60\n",
        "Ann,34,12\nBob,Away,Away\nCy,30,14\nDi,31,15\n",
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
        "Name,Allergy,Seat\nAnna,nuts,window\nBen,milk,aisle\n",
        "Guest,Dish,Cost,Tip\nAnna,Fish,free,included\nBen,Steak,34,2\nCy,Egg,30,4\n",
        "Order ID,Ship Mode,Sales\nA-1,Air,20\nA-2,Road,30\n",
        "sepal_length,sepal_width,species\n5.1,3.5,setosa\n4.9,3.0,setosa\n",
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
def test_what_a_bank_writes_above_the_header_is_kept(kb, docs, above):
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
        (
            "Account,12345,EUR\nPayee,Amount,Currency\nRent,900,EUR\n",
            "Account | 12345 | EUR\nPayee: Rent | Amount: 900 | Currency: EUR",
        ),
        ("Rent,\nSalary,3200\nFood,410\n", "Rent\nSalary | 3200\nFood | 410"),
        ("# exported 2024, by tool\nid,val\n1,2\n", "id: 1 | val: 2"),
        (
            f"IBAN,PT50000201\nClosing balance,1520.33\n\n{BANK}",
            f"IBAN | PT50000201\nClosing balance | 1520.33\n{BANK_TEXT}",
        ),
        (f"Bank,Chase\nOpening,10\nClosing,20\n\n{BANK}", f"Bank | Chase\nOpening | 10\nClosing | 20\n{BANK_TEXT}"),
        (f"{BANK}\nClosing balance,1520.33\n", f"{BANK_TEXT}\nClosing balance | 1520.33"),
        (
            f"Account Name,Account Number,Currency\nMain,12345,EUR\n{BANK}",
            f"Account Name: Main | Account Number: 12345 | Currency: EUR\n{BANK_TEXT}",
        ),
        (
            "Region,Q1,Q1,Q2,Q2\n,Units,Revenue,Units,Revenue\nNorth,1,20,3,40\nSouth,5,60,7,80\n",
            "Region: | Q1: Units | Q1: Revenue | Q2: Units | Q2: Revenue\n"
            "Region: North | Q1: 1 | Q1: 20 | Q2: 3 | Q2: 40\nRegion: South | Q1: 5 | Q1: 60 | Q2: 7 | Q2: 80",
        ),
        ("item,price\nTea,2\n\nStaff,Home\nAnn,Oslo\n", "item: Tea | price: 2\nStaff | Home\nAnn | Oslo"),
        ("Household costs\nRent,900\nGas,40\n", "Rent | 900\nGas | 40"),
    ],
)
def test_quoted_joined_and_stacked_tables(content, text):
    assert read(content) == text


@pytest.mark.parametrize(
    "content",
    [
        "item,amount\nRent,900,EUR\nSalary,3100,EUR\nGas,40,EUR\n",
        "name,city\nAnn,Oslo,Norway\nBo,Lima,Peru\nCy,Rome,Italy\n",
        "mpg,cyl\nMazda,21,6\nFiat,32,4\nVolvo,21,4\n",
        "item,price\nTea,2,50\nJam,3,20\nBun,1,10\n",
    ],
)
def test_a_header_that_fits_no_row_labels_none_and_is_reported(kb, docs, content):
    (problem,) = kb.ingest(docs({"table.csv": content})).problems
    assert "row 2 has 3 cells and the header has 2 (and 2 more)" in problem
    rows = [line.partition(" [")[0] for line in node(kb, "table.csv").text.split("\n")]
    assert rows == content.replace(",", " | ").splitlines()


def test_a_row_with_a_stray_comma_is_kept_and_named_and_the_others_keep_their_labels(kb, docs):
    kb.ingest(docs({"bank.csv": BANK}))
    result = kb.ingest(docs({"bank.csv": BANK + "2026-03-03,Smith, Ann,-20.00\n"}))
    assert (result.updated, result.removed) == (1, 0)
    assert ["row 4 has 4 cells and the header has 3" in problem for problem in result.problems] == [True]
    assert node(kb, "bank.csv").text.startswith(f"{BANK_TEXT}\n2026-03-03 | Smith | Ann | -20.00")


def test_a_quote_that_is_never_closed_is_refused_with_the_row():
    with pytest.raises(Unreadable, match="row 2 is not valid CSV"):
        read('item,note\nTea,"hot, strong\nJam,sweet\nBun,soft\n')
