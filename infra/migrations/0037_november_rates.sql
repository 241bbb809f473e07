-- The rates of 12 November 2026, as other projects quote them. The bank's own file of that day wins.
-- No car is touched here: repricing finds those whose rate has moved.
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT currency, '2026-11-12', rub_per_unit
FROM (VALUES
    ('CNY', 12.3907), ('EUR', 92.6968), ('KRW', 0.0615363), ('USD', 82.6617)
) AS shipped (currency, rub_per_unit)
ON CONFLICT DO NOTHING;

-- Every read of cards looks up the newest day.
CREATE INDEX exchange_rates_by_day ON exchange_rates (effective_on);
