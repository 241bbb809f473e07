from tests.tazzz_assets.platforms.fetched import listings, protocol, reply


def test_dongchedi_leaves_out_what_is_in_its_own_font():
    row = {"sku_id": 7, "title": "宝马3系 2022款 325Li", "brand_name": "宝马", "series_name": "宝马3系"}
    row |= {"sh_price": "\ue463\ue439.\ue411\ue40a", "sub_title": "\ue463\ue525 | \ue411\ue40a\ue492\ue4a8"}
    answer = {"status": 0, "data": {"has_more": True, "total": 99, "search_sh_sku_info_list": [row, row]}}
    page = protocol("dongchedi").read_page(reply(answer), 1)
    (car,) = listings(page.records)
    assert (car.source_id, car.price_amount, car.mileage_km, page.has_more) == ("7", None, None, True)
