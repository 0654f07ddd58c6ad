# A made-up federation that uses every part of the document. Amounts are in cents.
#
#   deuce import docs/examples/federation.yaml --dry-run
clubs:
  - externalId: lakeland
    name: Lakeland Tennis Federation
    timeZone: Europe/Berlin
    currency: EUR
    members:
      # A manager of the federation manages every club below it. Invite them, or add `password`.
      - {externalId: staff-1, name: Fran Example, email: fran@example.org, role: manager}

    clubs:
      - externalId: north
        name: North Shore TC
        joinPolicy: open
        approvalAbove: 50000

        members:
          - {memberNumber: "001", name: Mo Example, email: mo@example.org, userName: mo.north, role: manager}
          - {memberNumber: "002", name: Ada Example, email: ada@example.org, favourites: ["003"]}
          - {memberNumber: "003", name: Ben Example, birthDate: 2012-06-30}

        products:
          plans:
            - {name: junior, members: ["003"]}
          dailyTransferLimit: 10000
          wallets:
            - member: "002"
              openingBalance: 4250
              entries:
                - {date: 2026-11-02, amount: 5000, note: Paid in}
                - {date: 2026-11-20, amount: -750, note: Floodlight}
            - {member: "003", openingBalance: -500, creditLine: 2000}

        facilities:
          rules: {advanceDays: 14, maxActiveBookings: 4, cancelDeadlineHours: 12}
          openingHours:
            opens: "07:00"
            closes: "22:00"
            hours:
              sunday: {opens: "09:00", closes: "18:00"}
          holidays:
            - {externalId: christmas-27, title: Christmas, from: 2027-12-24, to: 2027-12-26}
          categories:
            - {externalId: clay, name: Outdoor, surface: Clay}
            - {externalId: hall, name: Hall, surface: Carpet, indoor: true}
          courts:
            - externalId: c1
              name: Centre Court
              category: clay
              pricePerHour: 1200
              photo:
                name: centre-court.png
                base64: &picture iVBORw0KGgoAAAANSUhEUgAAAAQAAAAEAgMAAADUn3btAAAAA1BMVEXHZT7qcT9WAAAAC0lEQVR42mNggAAAAAgAAST8BHIAAAAASUVORK5CYII=
            - externalId: h1
              name: Hall 1
              category: hall
              pricePerHour: 2000
              openingHours: {opens: "06:00", closes: "24:00", hours: {monday: null}}
          blocks:
            - externalId: juniors
              title: Junior training
              courts: [c1]
              from: 2027-04-01
              weekdays: [tuesday, thursday]
              startTime: "16:00"
              endTime: "18:00"
          prices:
            guestFee: 500
            rates:
              - {plan: junior, pricePerHour: 600}
              - {category: hall, startTime: "17:00", pricePerHour: 2600}
              - {courts: [c1], weekdays: [saturday, sunday], pricePerHour: 1600}

        players:
          questionnaire:
            questions:
              - text: How long have you played?
                answers: [{text: Under a year, level: 2}, {text: Longer, level: 6}]
              - text: Do you play matches?
                answers: [{text: Not yet, level: 3}, {text: In a team, level: 7}]
          levels:
            - {member: "002", answers: [1, 0]}
            - {member: "003", level: 2}

        content:
          tags:
            - {externalId: season, title: Season}
          news:
            - externalId: opening
              title: The clay courts open in April
              body: Help with the nets is welcome on the last Saturday in March.
              date: 2027-03-01
              tags: [season]
              file: {name: clay.png, base64: *picture}
          documents:
            - externalId: rules
              title: Court rules
              file: {name: rules.txt, text: Sweep the court after play.}

      # The zone and the currency are the federation's.
      - externalId: south
        name: South Bay TC
        members:
          - {memberNumber: "001", name: Cy Example}
