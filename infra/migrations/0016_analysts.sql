-- A draft is hidden from every role that may only read. The tables' owner bypasses row policies, so
-- its plans stay as they are. tazzz_assets/analysts/grants.py lists the tables that analysts may read.

CREATE FUNCTION may_change_cars() RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN has_table_privilege('parsed_cars'::regclass, 'INSERT, UPDATE, DELETE');

ALTER TABLE parsed_cars ENABLE ROW LEVEL SECURITY;
CREATE POLICY no_drafts ON parsed_cars USING (status <> 'draft' OR (SELECT may_change_cars()));

-- The policy above applies inside these.
DO $$
DECLARE
    child regclass;
BEGIN
    FOREACH child IN ARRAY '{card_projections, card_rebuild_outbox, car_changes, price_history}'::regclass[] LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', child);
        EXECUTE format(
            'CREATE POLICY no_drafts ON %s USING '
            '((SELECT may_change_cars()) OR EXISTS (SELECT FROM parsed_cars AS car WHERE car.id = car_id))',
            child
        );
    END LOOP;
END
$$;
