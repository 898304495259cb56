# What was written to the example's store, and when. The bookshop is invented.
# `name` lets a later entry refer to a memory. The faults that lint should find are marked "planted".

- time: 2025-01-13T10:00:00Z
  remember:
    - {text: "Card payments go through the payment gateway, so we never store card numbers", about: [Checkout, Payment gateway], type: decision, tags: [billing, security]}
    - {text: "Customers can check out as guests, without an account", about: [Checkout], type: decision}
    - {text: "An invoice is emailed within an hour of each payment", about: [Invoices, Payment gateway], type: fact, tags: [billing]}
    - {text: "Invoice numbers must have no gaps", about: [Invoices], type: rule, tags: [billing]}
    - {text: "Orders live in PostgreSQL, because payments need transactions", about: [Database], type: decision}
    - {name: backups, text: "Backups run every night at 02:00", about: [Backups, Database], type: fact, tags: [ops]}
    - {text: "Every book is identified by its ISBN-13", about: [Catalogue], type: rule}
    - {text: "Publishers send catalogue updates on Monday mornings", about: [Catalogue, Publisher feed], type: fact}
  link:
    - [Checkout, depends_on, Payment gateway]
    - [Checkout, depends_on, Database]
    - [Invoices, depends_on, Checkout]
    - [Catalogue, depends_on, Database]
    - [Catalogue, depends_on, Publisher feed]
    - [Backups, protects, Database]
  files: [refund-policy.md, restore-runbook.md]

- time: 2025-02-10T10:00:00Z
  remember:
    - {text: "Stock is counted on the first Friday of each month", about: [Stock, Warehouse], type: fact}
    - {text: "A book is reserved for 15 minutes while its buyer pays", about: [Stock, Checkout], type: rule}
    - {text: "The courier collects parcels at 16:00 on weekdays", about: [Courier, Warehouse], type: fact, tags: [shipping]}
    - {text: "Parcels over 2 kg need a signature", about: [Courier], type: rule, tags: [shipping]}
    - {text: "The label printer jams when the roll is nearly empty", about: [Label printer], type: fact, tags: [shipping]}
    - {name: drill, text: "Rehearse restoring the database from a backup", about: [Backups], type: task, tags: [ops]}
  link:
    - [Warehouse, holds, Stock]
    - [Warehouse, uses, Label printer]
    - [Warehouse, ships_with, Courier]
  # planted: nothing cites supplier-prices.csv
  files: [packing-guide.md, shipping-rates.csv, supplier-prices.csv]

- time: 2025-03-17T10:00:00Z
  remember:
    - {text: "Search ranks an exact title above a matching author", about: [Site search], type: decision}
    - {text: "The search index is rebuilt after each catalogue update", about: [Site search, Catalogue], type: fact, tags: [ops]}
    - {text: "Recommendations use what was bought together, never browsing history", about: [Recommendations], type: decision, tags: [privacy]}
    - {text: "Checkout was down for 40 minutes because the nightly backup locked the orders table", about: [Backups, Database, Checkout], type: event, tags: [ops, incident]}
    - {text: "Backups run every night at 03:30, from the replica", replaces: [backups]}
    - {text: "Gift cards are valid for 24 months", about: [Gift cards], type: rule, tags: [billing]}
  link:
    - [Site search, depends_on, Catalogue]
    - [Recommendations, depends_on, Catalogue]
    - [Gift cards, depends_on, Payment gateway]
  files: [march-outage.md, search-tuning.md]

- time: 2025-04-14T10:00:00Z
  remember:
    - {text: "Refunds above 200 euros need a second approval, see [[Refund policy]]", about: [Payment gateway], type: rule, tags: [billing]}
    - {text: "Show the remaining balance of a gift card on the invoice", about: [Gift cards, Invoices], type: task, tags: [billing]}
    - {text: "Order a spare label printer before December", about: [Label printer, Warehouse], type: task, tags: [shipping]}
    - {text: "The weekly newsletter features five recommended books", about: [Newsletter, Recommendations], type: fact}
    # planted: a repeat, and a contradiction
    - {text: "invoice numbers must have no gaps.", about: [Invoices], type: rule}
    - {text: "The courier collects parcels at 17:30 on weekdays", about: [Courier, Warehouse], type: fact, tags: [shipping]}
  update:
    - {name: drill, status: done, reason: "Restored in 25 minutes"}
  link:
    - [Newsletter, depends_on, Recommendations]
  # planted: index.md misspells a link, packing-guide.md links to an unwritten page, and nothing links to gift-wrapping.md
  files: [index.md, gift-wrapping.md]
