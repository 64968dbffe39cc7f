-- Made-up figures for the checks on a sentence.
CREATE TABLE sales (country TEXT, year INTEGER, orders INTEGER, revenue REAL);
INSERT INTO sales VALUES
    ('Germany', 2021, 24, 35407.15), ('Germany', 2022, 64, 117320.16), ('Germany', 2023, 34, 77557.32),
    ('USA', 2021, 23, 38105.68), ('USA', 2022, 60, 114845.26), ('USA', 2023, 39, 92633.67),
    ('Brazil', 2021, 13, 20148.82), ('Brazil', 2022, 42, 41941.19), ('Brazil', 2023, 28, 44835.77),
    ('France', 2021, 15, 17372.76), ('France', 2022, 39, 45263.38), ('France', 2023, 23, 18722.18),
    ('Austria', 2021, 8, 25601.34), ('Austria', 2022, 21, 57401.84), ('Austria', 2023, 11, 45000.65),
    ('Norway', 2021, 1, 1058.40), ('Norway', 2022, 2, 700.00), ('Norway', 2023, 3, 3976.75);
CREATE TABLE takings (day TEXT, revenue REAL, orders INTEGER);
INSERT INTO takings VALUES
    ('2022-01-04', 61258.07, 33), ('2022-02-05', 38483.64, 29), ('2022-03-05', 38547.22, 30),
    ('2022-04-09', 53032.95, 31), ('2022-05-07', 53781.29, 32), ('2022-06-11', 36362.80, 30),
    ('2022-07-12', 51020.86, 33), ('2022-08-10', 47287.67, 33), ('2022-09-15', 55629.24, 37),
    ('2022-10-14', 66749.23, 38), ('2022-11-16', 43533.81, 34), ('2022-12-19', 71398.43, 48),
    ('2023-01-14', 94222.11, 55), ('2023-02-13', 99415.29, 54), ('2023-03-15', 104854.16, 73),
    ('2023-04-15', 123798.68, 74), ('2023-05-06', 18333.63, 14);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT, price REAL, stock INTEGER);
INSERT INTO products VALUES
    (101, 'Green Tea', 'Drinks', 18, 39), (102, 'Château Lumière', 'Drinks', 263.5, 17),
    (103, 'Goat Cheese', 'Dairy', 2.5, 112), (104, 'Smoked Salmon', 'Seafood', 31, 0),
    (105, 'Rye Crackers', 'Bakery', 9.25, 61), (106, 'Blue Stilton', 'Dairy', 38, 22),
    (107, 'King Prawns', 'Seafood', 62.5, 0), (108, 'Lager 330', 'Drinks', 14, 52);
CREATE TABLE departments (name TEXT, budget INTEGER, actual INTEGER);
INSERT INTO departments VALUES
    ('Engineering', 918000, 971172), ('Marketing', 450000, 459276), ('Support', 432000, 409700),
    ('Operations', 319500, 323334);
CREATE TABLE employees (name TEXT, gender TEXT, city TEXT, salary INTEGER);
INSERT INTO employees VALUES
    ('Nancy Davolio', 'F', '北京', 61000), ('Andrew Fuller', 'M', '上海', 88000),
    ('Janet Leverling', 'F', '北京', 57500), ('Steven Buchanan', 'M', '深圳', 72000),
    ('Laura Callahan', 'F', '北京', 49000), ('Anne Dodsworth', 'F', '上海', 43000);
CREATE TABLE shipments (id INTEGER PRIMARY KEY, late INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 809)
INSERT INTO shipments SELECT i, i <= 37 FROM n;
CREATE TABLE readings (sensor TEXT, level INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)
INSERT INTO readings SELECT 'Sensor S' || i, i * 7919 % 10007 FROM n;
