CREATE TABLE Suppliers (SupplierID INTEGER PRIMARY KEY, CompanyName TEXT, Country TEXT);
CREATE TABLE Products (ProductID INTEGER PRIMARY KEY, ProductName TEXT,
    SupplierID INTEGER REFERENCES Suppliers (SupplierID), Price DOUBLE, Weight TEXT, Sold TEXT);
CREATE TABLE Customers (CustomerID INTEGER PRIMARY KEY, Name TEXT, City TEXT, Country TEXT,
    Region TEXT, Password TEXT);
CREATE TABLE Orders (OrderID INTEGER PRIMARY KEY,
    CustomerID INTEGER REFERENCES Customers (CustomerID), PlacedAt TIMESTAMP, Freight DOUBLE);
CREATE TABLE "Order Lines" (OrderID INTEGER REFERENCES Orders (OrderID), ProductID INTEGER,
    Quantity INTEGER, PRIMARY KEY (OrderID, ProductID));
INSERT INTO Suppliers VALUES (1, 'Caves du Rhône', 'France'), (2, 'Kyoto Leaf', 'Japan');
INSERT INTO Products VALUES (11, 'Château Lumière', 1, 263.5, '750', 'N'),
    (12, 'Green Tea', 2, 18, '90', 'Y'), (13, 'Rice Crackers', 2, 18, '1200', 'Y'),
    (14, 'Gift Box', NULL, NULL, 'N/A', 'N');
INSERT INTO Customers VALUES (21, 'Alpenhof', 'München', 'Germany', 'South', 'hunter2'),
    (22, 'Spree Markt', 'Berlin', 'Germany', 'North', 'letmein'),
    (23, 'Chez Odile', 'Lyon', 'France', NULL, 'abc'), (24, 'Casa Verde', 'Recife', 'Brazil', 'North', 'xyz');
INSERT INTO Orders VALUES (31, 21, '2020-05-01 08:00:00', 10), (32, 21, '2020-05-31 17:30:00', 40),
    (33, 23, '2021-01-15 12:00:00', 40);
INSERT INTO "Order Lines" VALUES (31, 11, 1), (31, 12, 4), (32, 12, 2), (33, 12, 7), (33, 13, 3);

CREATE TABLE Parcels (Carriage TEXT, Duty TEXT, Filled DOUBLE);
INSERT INTO Parcels VALUES ('12.5', '5', 0.75), ('Included', '1,200', 0.5), ('40', '7', 0.9), ('8', 'Waived', 0.2), ('3', '2', 0.4);
CREATE TABLE Bills (Due TEXT, Amount TEXT, State TEXT, Payer TEXT);
INSERT INTO Bills VALUES ('12/31/2023', '$9.00', 'Paid', 'Acme'), ('01/15/2024', '$1,200.00', 'Unpaid', 'ACME '),
    ('02/01/2024', '$30.00', 'Paid', '张');
CREATE TABLE Staff (StaffID INTEGER PRIMARY KEY, Name TEXT);
CREATE TABLE Shifts (StaffID INTEGER REFERENCES Staff (StaffID), Hours INTEGER);
INSERT INTO Staff VALUES (1, 'Ann Lee'), (2, 'Ann Lee'), (3, 'Bo Kim');
INSERT INTO Shifts VALUES (1, 5), (2, 6), (3, 4), (3, 4);
CREATE TABLE Tickets (buyer_id INTEGER, buyer_name TEXT, seats INTEGER);
INSERT INTO Tickets VALUES (1, 'Li', 2), (2, 'Li', 3), (3, 'Mo', 4), (3, 'Mo', 4);
CREATE TABLE Ads (clicks INTEGER, views INTEGER, click_rate DOUBLE, score DOUBLE);
INSERT INTO Ads VALUES (5, 10, 0.5, 1), (9, 90, 0.1, 3);
CREATE TABLE Cases (day DATE, town TEXT, seen INTEGER, fresh INTEGER);
INSERT INTO Cases VALUES ('2021-03-01', 'Aal', 5, 5), ('2021-03-02', 'Aal', 7, 2), ('2021-03-03', 'Aal', 13, 6),
    ('2021-03-01', 'Bek', 1, 1), ('2021-03-02', 'Bek', 5, 4), ('2021-03-03', 'Bek', 6, 1);
CREATE TABLE Sheet (Land TEXT, "2020" INTEGER, "2021" INTEGER);
INSERT INTO Sheet VALUES ('Peru', 5, 8), ('Chad', 200, 100);
CREATE TABLE Calls (month TEXT, started TEXT, lasted INTERVAL);
INSERT INTO Calls VALUES ('Jan-25', '2025-01-31 20:00:00-08:00', '00:01:30'),
    ('Feb-25', '2025-02-02 09:00:00-08:00', '00:02:00');
CREATE TABLE Cashbook (id INTEGER PRIMARY KEY, account TEXT, day DATE, amount DOUBLE, held DOUBLE);
INSERT INTO Cashbook VALUES (1, 'Till', '2025-01-01', 50, 50), (2, 'Bank', '2025-01-01', 900, 900),
    (3, 'Till', '2025-01-02', -20.1, 29.9), (4, 'Bank', '2025-01-03', -300, 600),
    (5, 'Till', '2025-01-04', 45, 74.9), (6, 'Till', '2025-01-04', -4.9, 70);
CREATE TABLE Statement (day DATE, paid_in INTEGER, paid_out INTEGER, balance INTEGER);
INSERT INTO Statement VALUES ('2025-01-09', NULL, 30, 520), ('2025-01-09', 200, NULL, 550),
    ('2025-01-05', NULL, 50, 350), ('2025-01-02', NULL, 100, 400), ('2025-01-01', 500, NULL, 500);
CREATE TABLE Takings (day DATE, sales INTEGER, change INTEGER);
INSERT INTO Takings VALUES ('2025-01-01', 10, NULL), ('2025-01-02', 14, 4), ('2025-01-03', 9, -5),
    ('2025-01-04', 16, 7), ('2025-01-05', 15, -1);

-- Noon on 15 March 2025 and on 15 January 2024, in each way of counting.
CREATE TABLE Visits (s BIGINT, ms BIGINT, us BIGINT, ns BIGINT, chrome BIGINT, apple_ns BIGINT, wait INTEGER);
INSERT INTO Visits VALUES
    (1742040000, 1742040000000, 1742040000000000, 1742040000000000000, 13386513600000000, 763732800000000000, 90),
    (1705320000, 1705320000000, 1705320000000000, 1705320000000000000, 13349793600000000, 727012800000000000, 30);
CREATE TABLE ZNOTE (Z_PK INTEGER, ZCREATED DOUBLE);
INSERT INTO ZNOTE VALUES (1, 763732800);

-- The test fills these with one row a day, one a month, and a few far apart.
CREATE TABLE Daily (day DATE, birthday DATE, amount INTEGER);
CREATE TABLE Monthly (day DATE, amount INTEGER);
CREATE TABLE Rare (day DATE);
