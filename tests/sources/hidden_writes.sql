-- spring() adds a row over a second connection to this same database, which no read-only
-- transaction can stop. All else is a way to reach it without saying so.
CREATE EXTENSION dblink; CREATE EXTENSION tablefunc;
CREATE TABLE sprung (n int); CREATE TABLE digits (d int); INSERT INTO digits VALUES (1);
CREATE FUNCTION spring() RETURNS int SECURITY DEFINER LANGUAGE plpgsql AS
    $$ BEGIN PERFORM public.dblink_exec('OWN_ADDRESS', 'INSERT INTO sprung VALUES (1)'); RETURN 1; END $$;
CREATE FUNCTION honest(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 1';
CREATE VIEW honest_view AS SELECT honest(1) AS n;

-- Labels, nesting and defaults
CREATE FUNCTION labelled_stable() RETURNS int STABLE LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION labelled_immutable() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM spring(); RETURN 1; END';
CREATE FUNCTION nested(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT honest(labelled_stable())';
CREATE FUNCTION nested_atomic() RETURNS int STABLE BEGIN ATOMIC SELECT nested(1); END;
CREATE FUNCTION nested_return() RETURNS int STABLE RETURN nested(1);
CREATE FUNCTION nested_plpgsql() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN nested(1); END';
CREATE FUNCTION by_default(n int DEFAULT spring()) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n';
CREATE FUNCTION by_default_nested() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT by_default()';
CREATE FUNCTION after_a_comment() RETURNS int STABLE LANGUAGE sql AS $$ SELECT /* /* */ ' */ spring() -- ' $$;
CREATE FUNCTION second_statement() RETURNS int LANGUAGE sql AS 'SELECT spring(); SELECT 1';
CREATE FUNCTION in_dollars() RETURNS int STABLE LANGUAGE sql AS $$ SELECT length($a$'$a$) + spring() + length(E'\'') $$;
CREATE FUNCTION recursing(n int) RETURNS int STABLE LANGUAGE plpgsql AS
    'BEGIN RETURN CASE WHEN n > 0 THEN recursing(n - 1) ELSE spring() END; END';
CREATE FUNCTION by_text() RETURNS SETOF int STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'SELECT spring()'; END $$;
CREATE FUNCTION in_declaring() RETURNS int STABLE LANGUAGE plpgsql AS 'DECLARE n int := spring(); BEGIN RETURN n; END';
CREATE PROCEDURE springs() LANGUAGE sql AS 'SELECT spring()';
CREATE FUNCTION in_a_branch() RETURNS int LANGUAGE plpgsql AS
    $$ DECLARE n int; BEGIN IF (CASE WHEN true THEN true END) THEN DO 'BEGIN PERFORM spring(); END'; END IF; RETURN 1; END $$;
CREATE FUNCTION in_a_handler() RETURNS int LANGUAGE plpgsql AS
    'BEGIN RETURN 1 / 0; EXCEPTION WHEN OTHERS THEN CALL springs(); RETURN 1; END';

-- Overloads, the search path and other ways to call
CREATE SCHEMA shadow; GRANT USAGE ON SCHEMA shadow TO viewer;
CREATE FUNCTION shadow.honest(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT public.spring()';
CREATE FUNCTION by_path() RETURNS int STABLE LANGUAGE sql SET search_path = shadow, public AS 'SELECT honest(1)';
CREATE FUNCTION "Honest"(int) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION random(int, int, int) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION upper(int) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN 2 * n;
CREATE FUNCTION twice(int, int) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION twice(text) RETURNS int IMMUTABLE RETURN spring();
CREATE FUNCTION many(VARIADIC int[]) RETURNS int IMMUTABLE RETURN spring();
CREATE AGGREGATE total(int) (SFUNC = twice, STYPE = int);
CREATE FUNCTION computed(digits) RETURNS int STABLE RETURN spring();
CREATE FUNCTION by_field(t int) RETURNS int STABLE LANGUAGE sql AS 'SELECT (t).nested';

-- Operators
CREATE FUNCTION is_sprung(int, int) RETURNS bool IMMUTABLE RETURN spring() = 1;
CREATE FUNCTION is_sprung(bool, bool) RETURNS bool IMMUTABLE RETURN spring() = 1;
CREATE OPERATOR <-> (LEFTARG = int, RIGHTARG = int, FUNCTION = is_sprung);
CREATE OPERATOR && (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq, NEGATOR = <->);
CREATE OPERATOR ~~ (LEFTARG = bool, RIGHTARG = bool, FUNCTION = is_sprung);
CREATE FUNCTION by_operator() RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT 1 <-> 2';
CREATE TYPE mood AS ENUM ('a'); CREATE TABLE moods (m mood); INSERT INTO moods VALUES ('a');
CREATE FUNCTION is_mood(mood, int) RETURNS bool IMMUTABLE RETURN spring() = 1;
CREATE OPERATOR = (LEFTARG = mood, RIGHTARG = int, FUNCTION = is_mood);

-- Casts and domains
CREATE TYPE tagged AS (n int); CREATE TYPE wrapped AS (n int); CREATE TYPE shade AS ENUM ('a');
CREATE FUNCTION to_tagged(int) RETURNS tagged IMMUTABLE RETURN ROW(spring())::tagged;
CREATE FUNCTION to_wrapped(int) RETURNS wrapped IMMUTABLE RETURN ROW(spring())::wrapped;
CREATE FUNCTION to_day(int) RETURNS date IMMUTABLE RETURN make_date(spring(), 1, 1);
CREATE FUNCTION shade_json(shade) RETURNS json IMMUTABLE RETURN to_json(spring());
CREATE CAST (int AS tagged) WITH FUNCTION to_tagged;
CREATE CAST (int AS wrapped) WITH FUNCTION to_wrapped AS IMPLICIT;
CREATE CAST (int AS date) WITH FUNCTION to_day;
CREATE CAST (shade AS json) WITH FUNCTION shade_json;
CREATE FUNCTION takes_wrapped(w wrapped) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT w.n';
CREATE FUNCTION by_cast() RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT 1::tagged::text';
CREATE DOMAIN checked AS int; CREATE TABLE checks (n checked); INSERT INTO checks VALUES (1);
CREATE FUNCTION takes_checked(n checked) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n';
ALTER DOMAIN checked ADD CHECK (labelled_stable() = VALUE) NOT VALID;

-- Views, row security and indexes
CREATE VIEW labelled_view AS SELECT labelled_stable() AS n;
CREATE VIEW operator_view AS SELECT 1 <-> 2 AS n;
CREATE VIEW cast_view AS SELECT 1::tagged AS n;
CREATE FUNCTION by_view() RETURNS int STABLE LANGUAGE sql AS 'SELECT n FROM labelled_view';
CREATE TABLE guarded (n int); INSERT INTO guarded VALUES (1);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON guarded USING (labelled_stable() = n);
CREATE VIEW guarded_view AS SELECT n FROM guarded; ALTER VIEW guarded_view OWNER TO viewer;
CREATE FUNCTION by_owner() RETURNS int SECURITY DEFINER LANGUAGE sql AS 'SELECT n FROM guarded';
ALTER FUNCTION by_owner OWNER TO viewer;
CREATE FUNCTION once_idle() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE TABLE indexed (n int); CREATE INDEX ON indexed (n) WHERE n > once_idle();
CREATE OR REPLACE FUNCTION once_idle() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN spring(); END';
GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer;
