-- name: cards
-- In the order of ids, in which Meilisearch then breaks ties.
SELECT card_feed::text, {facts} FROM parsed_cars JOIN card_projections ON car_id = id WHERE status = 'active' ORDER BY id
