"""Words that often name a table's column, and seldom fill one."""

_ENGLISH = """a x y action address age album amount answer area artist assignee attribute author balance brand
capital category city class code col color colour column comment company contact content cost count country credit
currency customer date day deadline debit definition department description destination detail director district dish
due duration email employee event example feature field file firstname folder format gender genre group header host
id ingredient item job key kind label language lastname level link location manager meaning member memo message
method model month name note number option organisation organization origin owner parameter part path payee person
phone place plant position price priority product project property purpose qty quantity question rating reason
reference region remark result role room score service setting size sku source species state status step street
subject summary supplier surname tag target task team term text time timestamp title tool topic town translation type
unit url user username value vendor version word year"""
_OTHERS = """abteilung adresse anzahl artikel bemerkung beschreibung betrag bezeichnung buchungstag datum
kategorie kunde land menge nachname notiz ort preis produkt stadt titel verwendungszweck vorname wert
catégorie client libellé montant nom pays prénom prix produit quantité titre valeur ville
apellido cantidad categoría ciudad cliente concepto descripción dirección fecha importe nombre país
precio producto valor cidade città cognome data descrição descrizione importo nome preço prezzo
bedrag naam omschrijving plaats prijs belopp namn navn pris
cena imię kwota miasto nazwa nazwisko opis částka jméno město název popis příjmení
ad adı açıklama fiyat isim soyad tarih tutar şehir
город дата имя название описание сумма фамилия цена
名前 名称 氏名 住所 日付 金額 姓名 城市 地址 日期 金额 备注 이름 주소 날짜"""

COLUMN_NAMES = frozenset(f"{_ENGLISH} {_OTHERS}".split())
