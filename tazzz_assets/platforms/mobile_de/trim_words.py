"""The words that makers use in the names of their trims, in the makers' spelling. Model-labelled."""

_ENGINES = """
Blue dCi, BlueEFFICIENCY, BlueHDi, BlueMotion, BlueMotion Technology, BlueTEC, BMT, Boosterjet, CDI, CDTI,
CGI, CRDi, D-4D, dCi, DIG-T, E-Tech, ECO-G, EcoBlue, EcoBoost, Ecotec, eHybrid, eTSI, FireFly, FSI, GDI,
HDi, HEV, Hybrid, Hybrid4, iV, JTDm, Kompressor, MHEV, Mild Hybrid, MPI, Multijet, PHEV, Plug-in Hybrid,
PureTech, Skyactiv-D, Skyactiv-G, T-GDI, TCe, TDCi, TDI, TFSI, TFSI e, TGI, THP, TSI, Turbo, Twin Spark,
TwinAir, V6, V8, V10, V12, VVT-i
"""
_DRIVETRAINS = """
2WD, 4Drive, 4MATIC, 4MOTION, 4WD, 4x4, 4xe, ALL4, AWD, CVT, DCT, DSG, EAT6, EAT8, EDC, FWD, PDK, Q4,
quattro, RWD, S tronic, sDrive, Steptronic, tiptronic, xDrive
"""
_BODIES = """
All-Terrain, allroad, Allspace, Alltrack, Avant, Cabrio, Cabriolet, Cargo, Clubman, Combi, Countryman,
Coupe, Cross, Cross Turismo, Gran Coupe, Kasten, Kombi, L1, L2, L3, Limousine, Maxi, Mixto, Multispace,
Roadster, Sedan, Shooting Brake, Sport Turismo, Sportback, Sports Tourer, Stepway, SW, T-Modell, Targa,
Touring, Touring Sports, Turnier, Variant
"""
_LINES = """
4S, Acenta, Active, Active Pack, Advanced, Advantage, Allure, Allure Pack, Ambiente, Ambition, AMG Line,
Attraction, Autobiography, Avantgarde, Black Edition, Business, Business Edition, Carrera, Carrera 4,
Carrera 4S, Carrera S, Classic, Clubsport, Comfort, Comfortline, Competition, Connect, Cooper, Cooper D,
Cooper S, Cooper SE, Core, Cosmo, Design, Dynamic, Easy, Edition, Elegance, Equilibre, Esprit Alpine,
Essence, Essential, Evolution, Exclusive, Exclusive-Line, Executive, Expression, Extreme, Feel, Feel Pack,
FR, Goal, GR Sport, GS, GS Line, GT, GT Line, GT Pack, GTD, GTE, GTI, GTS, GTX, Highline, Homura, HSE, Icon,
Iconic, Innovation, Inscription, Intens, JCW, Journey, Jam, L&K, La Prima, Laurin & Klement, Life, Limited,
Longitude, Lounge, Luxury, Luxury Line, M Sport, Match, Momentum, Monte Carlo, Move, N Line, N-Connecta,
PanAmericana, Performance, Platinum, Plus, Pop, Premium, Prestige, Prime, Pro, Progressive, Pure, R,
R-Design, R-Dynamic, R-Line, Reference, RS, S line, Scout, SE, Select, Selection, Shine, Spirit, Sport,
Sport Line, ST, ST-Line, ST-Line X, Style, Summit, Team D, Teamplayer, Techniq, Techno, Tekna, Titanium,
Titanium X, Tour, Trailhawk, Trend, Trendline, Ultimate, Uniq, United, Veloce, Vignale, Visia, Vision,
Vogue, VZ, Wildtrak, x-play, Xcellence, xLine, Xperience, Zen
"""

TRIM_WORDS = tuple(word.strip() for word in ",".join([_ENGINES, _DRIVETRAINS, _BODIES, _LINES]).split(","))
