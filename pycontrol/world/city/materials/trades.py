"""Business categories, with the text and styles of their signs. All names are invented or generic."""

import random
from typing import NamedTuple

from dataset_spec.scenery import RegionName
from pycontrol.world.city.materials.drawing import FontStyle, SrgbColor, parse_srgb_colors


class Trade(NamedTuple):
    names: list[str]
    businesses: list[str]
    small_print: list[str]
    font_styles: tuple[FontStyle, ...]
    color_schemes: list[tuple[SrgbColor, ...]]  # background, lettering, accent


class SignVocabulary(NamedTuple):
    """The text of one region's commercial signs."""

    trades: dict[str, Trade]
    notices: tuple[str, ...]
    chain_names: tuple[str, ...]
    menu_titles: tuple[str, ...]
    directions: tuple[str, ...]
    branch_suffix: str
    price_format: str  # of the fields `tens` and `units`

    def sample_price(self, rng: random.Random) -> str:
        return self.price_format.format(tens=rng.randint(1, 9), units=rng.randint(0, 9))


def _parse_trade(
    names: str, businesses: str, small_print: str, font_styles: tuple[FontStyle, ...], color_schemes: str
) -> Trade:
    palettes = [parse_srgb_colors(scheme) for scheme in color_schemes.split(",")]
    return Trade(names.split(","), businesses.split(","), small_print.split(","), font_styles, palettes)


_FAMILY_NAMES = "山田,大和,松本,青葉,丸八,中央,富士見,三河,高橋,井上,朝日,昭和"
_JAPANESE_TRADES = {
    "eatery": _parse_trade(
        "大和,丸八,福,一番,とり吉,まる,源,松,たぬき,浜,龍,かど,一心,かつ平,花,天狗,銀,大黒,ほまれ",
        "食堂,寿司,らーめん,酒場,そば,焼肉,うどん,中華,焼鳥,餃子,とんかつ,居酒屋",
        "自家製麺 深夜二時まで,創業昭和四十二年,宴会承ります,炭火焼 旬の味,お持ち帰りできます",
        ("brush", "brush", "serif", "bold"),
        "ece6d8 181410 b02018, a81c18 f4ecd8 201810, 201c1a eee4cc b82820, c8a878 20160c 902018,"
        "e4b820 a01410 181410, 48281a f0e4c8 c89030, ece6d8 a01814 181410",
    ),
    "store": _parse_trade(
        "さくら,みどり,ひかり,マルヤ,タカノ,つばめ,サン,スギタ,やまと,キムラ,コダマ,ふじ,アサノ,いずみ,丸正,ノムラ,光",
        "薬局,書店,商店,電器,メガネ,ドラッグ,酒店,青果,マート,質店,ストア,靴店",
        "年中無休 10:00-21:00,処方せん受付,高価買取 地域一番,くすり 化粧品 日用品,酒 たばこ 食料品",
        ("bold", "round", "italic"),
        "f0eee8 c01c1c 1c4c9c, e8c420 1c2c78 c81c1c, c02420 ffffff e8c420, 18489c ffffff e8c420,"
        "f0eee8 1c7040 e07820, dc6c1c ffffff 1c5c34, 1c7848 ffffff e8c420, f0eee8 d04078 404040",
    ),
    "office": _parse_trade(
        _FAMILY_NAMES + ",こばやし,あおぞら",
        "歯科,不動産,内科,整骨院,信用金庫,学習塾,眼科,旅行,ホテル,保険,英会話,クリニック",
        "お気軽にご相談ください,予約受付中 土日も診療,賃貸 売買 管理,駐車場あり 9:00-18:00,個別指導 無料体験",
        ("bold", "round", "serif", "plain"),
        "f0eee8 1c3c84 4c9cd0, f0eee8 1c6844 8cbc48, f0eee8 303030 c02420, 1c3468 f4f4f4 58a8dc,"
        "3884bc ffffff f0eee8, e4e0d4 4c3420 dc8428, f0eee8 c85820 707070, c8c8c8 202428 1c3c84",
    ),
    "cafe": _parse_trade(
        "LUNE ,KOMOREBI ,Aoba ,NOIX ,Hinata ,MORI ,Petit ,SORA ,Tsubame ,ECRU ,Nagi ,BRUN ,Yuzu ,ALMA ",
        "CAFE,COFFEE,hair,BAKERY,珈琲,BAR,Bistro,flower,salon",
        "SINCE 1978,OPEN 11:00-23:00,coffee & sandwich,自家焙煎,TAKE OUT OK",
        ("serif", "plain", "italic"),
        "242220 e8e0cc b89050, 3c2a1e eee4d0 c8a060, e8e4dc 302c28 907858, 1c3c30 ece8d8 c8a860,"
        "581c20 f0e4d0 c8a060, b8a488 2c2018 f0eee8",
    ),
    "firm": _parse_trade(
        _FAMILY_NAMES + ",港南,東洋",
        "運輸,倉庫,物流,海運,冷蔵,工業,水産,製作所",
        "株式会社 第二物流センター,LOGISTICS CO. LTD.,臨海営業所",
        ("bold", "italic"),
        "e8e8e4 183c84 c02420, e8e8e4 202020 1c7040, 183c84 f0f0f0 e8c420, e8e8e4 b01c1c 183c84",
    ),
}
_EUROPEAN_NAMES = "Halden,Orvik,Marlet,Brenna,Tessel,Corvin,Aldry,Lunmark,Pellam,Varo,Ostrel,Kelby,Dunmere,Fenwold"
_AMERICAN_NAMES = "Dalby's,Big Elm,Tri-Vale,Orly's,Redfern,Hap's,Lakemont,Zeke's,Corliss,Sunmere,Bexter,Pine Gap"


def _create_latin_trades(names: str, businesses: tuple[str, ...], extra_schemes: str) -> dict[str, Trade]:
    """`businesses` has one entry for each Japanese trade, whose colour schemes are reused with `extra_schemes`."""
    small_print = "Est. 1962,Open 7 days,Mon-Sat 9-18,Sales & Service,Family run,Free estimates"
    names = ",".join(f"{name} ,{name.upper()} " for name in names.split(","))
    trades = {}
    for (key, japanese), trade_businesses in zip(_JAPANESE_TRADES.items(), businesses, strict=True):
        trade = _parse_trade(names, trade_businesses, small_print, ("bold", "serif", "plain", "italic"), extra_schemes)
        trades[key] = trade._replace(color_schemes=trade.color_schemes + japanese.color_schemes)
    return trades


SIGN_VOCABULARIES: dict[RegionName, SignVocabulary] = {
    "japan": SignVocabulary(
        _JAPANESE_TRADES,
        ("営業中", "セール", "入居者募集", "ランチ", "新発売", "スタッフ募集", "大特価", "生ビール", "春の新生活"),
        ("MachiMart", "HIDAMARI", "ひるよるマート"),
        ("お品書き", "ランチ", "MENU", "おすすめ"),
        ("2F", "3F", "B1", "この先", "入口", "4F"),
        " 駅前店",
        "{tens}{units}0円",
    ),
    "europe": SignVocabulary(
        _create_latin_trades(
            _EUROPEAN_NAMES,
            (
                "Pizzeria,Kebab,Arms,Brasserie,Grill,Trattoria,Inn,Imbiss,Tandoori",
                "Books,Apotheke,Markt,News,Optik,Wines,Mode,Tabac,Cycles,Shoes",
                "Bank,Lettings,Reisen,Dental,Hotel,Immobilier,& Co,Clinic",
                "Café,Coffee,Bäckerei,Hair,Bistro,Fleurs,Deli,Bar",
                "Logistik,Freight,Marine,Transport,Steel",
            ),
            "16181a e8e4d8 b89850, 14243c e8e8e0 c8b070, 183424 e0d8b8 c0a050, 4c141c e8dcc0 c0a050,"
            "404448 f0f0f0 a0a8b0, dcd8cc 202020 606060",
        ),
        ("SALE", "TO LET", "OPEN", "SOLDES", "NEU", "OFFERS", "-50%", "EXPO"),
        ("Novamarkt", "Pellam's", "VAROL"),
        ("MENU", "Lunch", "Karte", "Today"),
        ("Open", "1st", "Entry", "24h"),
        "Centre",
        "{tens}.{units}9",
    ),
    "usa": SignVocabulary(
        _create_latin_trades(
            _AMERICAN_NAMES,
            (
                "Diner,BBQ,Tacos,Pizza,Burgers,Grill,Subs,Wings",
                "Hardware,Liquor,Drugs,Market,Pawn,Tires,Outlet,Auto Parts",
                "Realty,Insurance,Dental,Loans,Motel,Tax,Savings,Law",
                "Coffee,Donuts,Nails,Barber,Bagels,Cleaners,Salon",
                "Freight,Storage,Supply,Lumber,Trucking",
            ),
            "b81c1c ffffff e8c420, f0eee8 b81c1c 18388c, 18388c ffffff c82020, 202020 e8c420 c82020",
        ),
        ("SALE", "FOR LEASE", "OPEN", "NOW HIRING", "ATM", "50% OFF"),
        ("Gallonway", "BexMart", "ZIPLAKE"),
        ("MENU", "Specials", "Combos", "Lunch"),
        ("Open", "Suite 2", "Enter", "24 hrs"),
        "Plaza",
        "${tens}.{units}9",
    ),
}
