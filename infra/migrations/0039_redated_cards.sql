-- 0032 gave a price_valid_until to the cars that have a customs age and no landed price. A full card shows
-- that date, so these cars take a new rev, which queues their cards. The log of changes stays silent.
ALTER TABLE parsed_cars DISABLE TRIGGER give_new_rev, DISABLE TRIGGER note_changed_car;
UPDATE parsed_cars SET rev = nextval('car_revisions')
WHERE customs_age IS NOT NULL AND price_valid_until IS NOT NULL AND landing ->> 'age_band' IS NULL;
ALTER TABLE parsed_cars ENABLE TRIGGER give_new_rev, ENABLE TRIGGER note_changed_car;
