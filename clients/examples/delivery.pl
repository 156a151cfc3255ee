% A parcel is promised for tomorrow. Choose a carrier, and whether to insure it.

0.2::storm.
0.1::strike.

?::send_by(road); ?::send_by(air).
?::insure.

0.5::late :- send_by(road), storm.
late :- send_by(road), strike.
0.6::late :- send_by(air), storm.

refund :- late, \+ insure.

utility(send_by(road), -10).
utility(send_by(air), -18).
utility(insure, -16).
utility(refund, -100).

query(storm).
query(strike).
