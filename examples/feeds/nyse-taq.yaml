# NYSE Daily TAQ: a trades file and a quotes file, for `replay --merge`. Both are sorted by symbol first,
# so cut out one symbol, or sort them by time, for trades and quotes to meet in order.
input:
  fields: { event_time: Time, source: Exchange }
  date: file
  timeFormat: HHmmssu
  timeZone: America/New_York
  skip: { Time: [END] }
inputs:
  # Indicator 01 marks a trade that already shows its corrected values. 07 and 08 mark trades that were
  # withdrawn, and 10 to 12 the later notices. Conditions Q and M repeat the opening and closing trades.
  - when: >-
      col('Trade Correction Indicator') <= 1 && !has(col('Sale Condition'), 'Q')
      && !has(col('Sale Condition'), 'M') && !has(col('Sale Condition'), 'TM')
    fields: { event_id: Sequence Number, price: Trade Price, qty: Trade Volume }
    extra: { conditions: { from: Sale Condition, type: text } }
  # Each exchange has its own quote, and this takes the NYSE's. Sizes are in round lots.
  - when: Bid_Price != null && Exchange == 'N'
    fields:
      event_id: Sequence_Number
      bid: Bid_Price
      ask: Offer_Price
      bid_qty: { expr: Bid_Size * 100 }
      ask_qty: { expr: Offer_Size * 100 }
    constants: { kind: QUOTE }
features:
  - { name: volume, fn: volume, last: 100 }
  - { name: vwap, fn: vwap, last: 100 }
  - { name: mid, fn: mid }
