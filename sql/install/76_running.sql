
-- lag, row_number and running aggregates

-- Volatile, so that the planner calls it only for rows that have passed its level's conditions.
CREATE FUNCTION dsqos.running_value(number integer, "position" bigint, sample anyelement)
RETURNS anyelement LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'dsqos_running_value';
COMMENT ON FUNCTION dsqos.running_value IS 'Internal: the value of a window function for a released row.';
