-- A store as format 1 writes it. SOURCE stands for the database's path.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE lines (id INTEGER PRIMARY KEY, source TEXT NOT NULL, thread INTEGER, line TEXT NOT NULL);
INSERT INTO "lines" VALUES(1,'SOURCE',1,'Who is in Lyon?');
CREATE TABLE notes (id INTEGER PRIMARY KEY, source TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (source, text));
INSERT INTO "notes" VALUES(1,'SOURCE','A big order means freight over 15');
CREATE TABLE saved (source TEXT, name TEXT, question TEXT NOT NULL, sql TEXT NOT NULL, PRIMARY KEY (source, name));
INSERT INTO "saved" VALUES('SOURCE','in_city','Who is in Lyon?','SELECT Name FROM Customers WHERE City = ''Lyon''');
CREATE TABLE threads (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL);
INSERT INTO "threads" VALUES(1,'SOURCE');
CREATE TABLE turns (id INTEGER PRIMARY KEY, thread INTEGER NOT NULL, at TEXT NOT NULL, entry TEXT NOT NULL);
INSERT INTO "turns" VALUES(1,1,'2027-01-01T03:31:02+00:00','{"answer": {"question": "Who is in Lyon?", "status": "answered", "text": "It is Chez Odile.", "how": "Customer name from Customers, where city is ''Lyon''.", "notes": [], "choices": [], "used": [], "result": {"sql": "SELECT Name FROM Customers WHERE City = ''Lyon''", "code": null, "columns": ["Name"], "rows": [["Chez Odile"]], "total_rows": 1, "cells_cut": false}, "alternative": null, "steps": [["thought", ""], ["action", "SELECT Name FROM Customers WHERE City = ''Lyon''"], ["observation", "1 row: (''Chez Odile'',)"]]}, "turn": {"question": "Who is in Lyon?", "context": "", "sql": "SELECT Name FROM Customers WHERE City = ''Lyon''", "reply": "", "tables": ["Customers"], "entities": [{"table": "Customers", "column": "Name", "value": "Chez Odile", "key": ["CustomerID", 23], "in_answer": true}, {"table": "Customers", "column": "City", "value": "Lyon", "key": null, "in_answer": false}], "filter": "City = ''Lyon''"}, "revises": false}');
INSERT INTO "turns" VALUES(2,1,'2027-01-01T03:31:02+00:00','{"answer": {"question": "Which is the priciest product?", "status": "answered", "text": "It is Ch\u00e2teau Lumi\u00e8re.", "how": "Product name from Products, highest price first, first row only.", "notes": [], "choices": [], "used": [], "result": {"sql": "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1", "code": null, "columns": ["ProductName"], "rows": [["Ch\u00e2teau Lumi\u00e8re"]], "total_rows": 1, "cells_cut": false}, "alternative": null, "steps": [["thought", ""], ["action", "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1"], ["observation", "1 row: (''Ch\u00e2teau Lumi\u00e8re'',)"]]}, "turn": {"question": "Which is the priciest product?", "context": "", "sql": "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1", "reply": "", "tables": ["Products"], "entities": [{"table": "Products", "column": "ProductName", "value": "Ch\u00e2teau Lumi\u00e8re", "key": ["ProductID", 11], "in_answer": true}], "filter": ""}, "revises": false}');
CREATE INDEX turns_by_thread ON turns (thread);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('threads',1);
COMMIT;
